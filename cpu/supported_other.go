//go:build purego || !(amd64 || arm64)

package cpu

func supported() []ISA { return []ISA{PureGo} }
