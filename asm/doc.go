// Package asm holds the numeric routines in AVX2, AVX-512 and NEON assembly.
//
// The routines check neither their bounds nor the processor, and may change in
// any release. Package purego specifies them, and package cpu dispatches to them.
//
// Every other file here is generated: run "go run ." in the gen directory.
package asm
