//go:build !purego

package cpu

import "github.com/klauspost/cpuid/v2"

func supported() []ISA {
	sets := []ISA{PureGo}
	if !cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.FMA3, cpuid.POPCNT, cpuid.CMOV) {
		return sets
	}
	sets = append(sets, AVX2)
	if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL) {
		sets = append(sets, AVX512)
	}
	return sets
}
