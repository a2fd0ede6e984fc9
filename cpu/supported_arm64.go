//go:build !purego

package cpu

// Go itself needs NEON on arm64, so there is nothing to detect.
func supported() []ISA { return []ISA{PureGo, NEON} }
