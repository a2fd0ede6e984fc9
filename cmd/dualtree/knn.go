package main

import (
	"errors"
	"fmt"

	"github.com/dualtree/dualtree/internal/npy"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

type knnCommand struct {
	inputFlags
	K      int     `short:"k" default:"1" help:"Neighbours for each point."`
	MaxGiB float64 `name:"max-gib" default:"16" help:"Refuse a result that needs more memory than this many GiB."`
}

func (*knnCommand) Help() string {
	return `Writes index (reference rows, from 0) and distance, nearest first. With one file, a point is not
its own neighbour. Where there are fewer than k, the rest are -1 and +Inf.

Examples:

	dualtree knn -k 5 points.csv
	dualtree knn -k 16 --columns x,y --out nearest.npz scan.csv queries.csv
	dualtree knn --latlon km airports.csv cities.csv`
}

func (c *knnCommand) Run(j *job) error {
	if c.K < 1 {
		return usagef("-k must be at least 1, not %d", c.K)
	}
	if !(c.MaxGiB > 0) {
		return usagef("--max-gib must be above 0, not %v", c.MaxGiB)
	}
	t, err := j.load(&c.inputFlags)
	if err != nil {
		return err
	}
	limit := int64(min(max(c.MaxGiB*(1<<30), 1), 1<<62))
	found, err := neighbor.Nearest(j.ctx, t.join(true), c.K, &neighbor.NearestOptions{Run: j.traversal(), MaxBytes: limit})
	if errors.Is(err, tree.ErrTooLarge) {
		return fmt.Errorf("%w; lower -k or raise --max-gib", err)
	} else if err != nil {
		return err
	}
	n := t.query.Len()
	return j.save(npy.Ints("index", found.Index, n, c.K), npy.Floats("distance", found.Distance, n, c.K))
}
