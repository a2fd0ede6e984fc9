package neighbor

import (
	"context"

	"github.com/dualtree/dualtree/internal/knn"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// FarthestOptions adjusts a search for farthest neighbours. nil gives the defaults.
// The fields are those of [NearestOptions].
type FarthestOptions struct {
	traverse.Run
	Filter   func(row int) bool
	Among    *Subset
	Into     *Neighbors
	MaxBytes int64
}

func (o FarthestOptions) nearest() NearestOptions {
	return NearestOptions{Run: o.Run, Filter: o.Filter, Among: o.Among, Into: o.Into, MaxBytes: o.MaxBytes}
}

// Farthest finds each query's k farthest references, farthest first. Ties go to the lower row.
func Farthest(ctx context.Context, join tree.Join, k int, opts *FarthestOptions) (*Neighbors, error) {
	o := zero.IfNil(opts).nearest()
	return o.find(ctx, join, k, knn.Job.Farthest)
}

// FarthestTo appends to dst the k references farthest from p, or all if there are fewer.
func FarthestTo(dst []Neighbor, references *tree.Tree, p []float64, k int, opts *FarthestOptions) ([]Neighbor, error) {
	o := zero.IfNil(opts).nearest()
	return o.findFor(dst, references, p, k, true)
}
