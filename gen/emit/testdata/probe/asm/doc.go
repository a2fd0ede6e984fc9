// Package asm receives the generated probes.
package asm
