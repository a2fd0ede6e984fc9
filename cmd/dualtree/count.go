package main

import (
	"math"

	"github.com/dualtree/dualtree/internal/npy"
	"github.com/dualtree/dualtree/neighbor"
)

type countCommand struct {
	inputFlags
	Radius    float64 `required:"" placeholder:"R" help:"Count points at a distance under this."`
	Inclusive bool    `help:"Also count points at exactly the radius."`
}

func (*countCommand) Help() string {
	return `Writes count. With one file, a point does not count itself.

Examples:

	dualtree count --radius 0.1 points.csv
	dualtree count --radius 0 --inclusive scan.npy
	dualtree count --latlon km --radius 100 earthquakes.csv cities.csv`
}

func (c *countCommand) Run(j *job) error {
	if !(c.Radius >= 0) || math.IsInf(c.Radius, 0) {
		return usagef("--radius must be finite and at least 0, not %v", c.Radius)
	}
	t, err := j.load(&c.inputFlags)
	if err != nil {
		return err
	}
	counts, err := neighbor.Count(j.ctx, t.join(true), c.Radius, &neighbor.CountOptions{Run: j.traversal(), Inclusive: c.Inclusive})
	if err != nil {
		return err
	}
	return j.save(npy.Ints("count", counts, len(counts)))
}
