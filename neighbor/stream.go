package neighbor

import (
	"context"
	"fmt"
	"math"

	"github.com/dualtree/dualtree/internal/check"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Stream is [Search] in bounded memory. It calls yield for every query in row order,
// on the caller's goroutine, and stops with the first error that yield returns. The
// slices last only until the call returns.
//
// It works in rounds, each of as many queries as fit in MaxBytes, and at least one.
// The default is 32 MiB, or 16 bytes a query if that is more.
func Stream(ctx context.Context, join tree.Join, radius float64, yield func(query int, index []int, distance []float64) error, opts *SearchOptions) error {
	o := *zero.IfNil(opts)
	b, err := newBalls(join, radius, o.Radii, o.Inclusive)
	if err != nil {
		return err
	}
	if yield == nil {
		return fmt.Errorf("%w: yield is nil", tree.ErrArgument)
	}
	if err := b.pack(ctx, o.Workers); err != nil {
		return err
	}
	defer b.panels.Release()
	queries := join.Queries().Len()
	room := int64(max(1<<21, queries)) // every round walks the whole query tree
	if o.MaxBytes > 0 {
		room = o.MaxBytes / neighborBytes
	}
	counts := memory.Resize[int](nil, queries)
	pass := passes(o.Run, 2)
	counting, listing := pass(0), pass(1)
	if err := b.count(ctx, counts, counting); err != nil {
		return err
	}
	var round Matches
	for first, end := 0, 0; first < queries; first = end {
		total := int64(0)
		for ; end < queries && (end == first || total+int64(counts[end]) <= room); end++ {
			total += int64(counts[end])
		}
		if err := check.Size(neighborBytes*float64(total), math.MaxInt64); err != nil { // more than can be addressed
			return err
		}
		offset := memory.Resize(round.Offset, end-first+1)
		if err := (listJob{b, first, &round, o.Sorted}).run(ctx, offset, counts[first:end], traverse.Run{Workers: o.Workers, Stats: o.Stats}); err != nil {
			return err
		}
		for i := range round.Len() {
			if err := ctx.Err(); err != nil {
				return err
			}
			index, distance := round.Row(i)
			if err := yield(first+i, index, distance); err != nil {
				return err
			}
		}
		if listing.Progress != nil {
			listing.Progress(end, queries)
		}
	}
	return nil
}
