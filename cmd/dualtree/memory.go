package main

import (
	"errors"
	"fmt"

	"github.com/dualtree/dualtree/tree"
)

// memoryFlags limit a result that can be far larger than its input.
type memoryFlags struct {
	MaxGiB float64 `name:"max-gib" default:"16" help:"Refuse a result that needs more memory than this many GiB."`
}

func (f memoryFlags) check() error {
	if !(f.MaxGiB > 0) {
		return usagef("--max-gib must be above 0, not %v", f.MaxGiB)
	}
	return nil
}

func (f memoryFlags) maxBytes() int64 { return int64(min(max(f.MaxGiB*(1<<30), 1), 1<<62)) }

// adviseOnSize adds the ways out to an error that refuses a result for its size.
func adviseOnSize(err error, advice string) error {
	if errors.Is(err, tree.ErrTooLarge) {
		return fmt.Errorf("%w; %s, or raise --max-gib", err, advice)
	}
	return err
}
