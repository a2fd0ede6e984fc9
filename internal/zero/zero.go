// Package zero lets a nil pointer stand for a zero value, so that a method need handle only one of them.
package zero

// IfNil returns p, or a new zero value if p is nil.
func IfNil[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}
