package main

import (
	"errors"
	"math"
	"math/big"
	"strings"

	"github.com/dualtree/dualtree/internal/npy"
	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/tree"
)

type npointCommand struct {
	inputFlags
	Sides      []string `required:"" sep:"none" placeholder:"LO:HI,..." help:"The distances allowed for each pair of points, in the order 12, 13, ..., 23, ...: 3 for triangles, 6 for four points, up to 15 for six. Repeat the flag for more shapes."`
	Weights    string   `placeholder:"COLUMN|FILE" help:"A weight for each reference point. A tuple's weight is the product of its points'."`
	Eps        float64  `placeholder:"E" help:"Estimate by Monte Carlo, to this relative error (default: count exactly)."`
	Confidence float64  `default:"0.95" placeholder:"P" help:"The probability that an estimate is within --eps, and that low and high enclose the truth (default: 0.95)."`
	Seed       uint64   `placeholder:"N" help:"Picks the random draws (default: 0)."`
}

func (*npointCommand) Help() string {
	return `Writes count, low and high, with a row for each shape. A set of distinct points counts once if it fits
the sides in any order. An exact count has low and high equal to it. With two files, each tuple
has one point of QUERY and the rest from REFERENCE. --weights adds weight; with --eps it replaces
count, and low and high are its interval.

Examples:

	dualtree npoint --sides 1:2,1:2,1:2 --sides 1:2,1:2,2:3 galaxies.csv
	dualtree npoint --box 1000 --sides 40:50,40:50,60:70 --eps 0.01 halos.npy`
}

func (c *npointCommand) Run(j *job) error {
	if !(c.Eps >= 0 && c.Eps < 1) {
		return usagef("--eps must be from 0 up to 1, not %g", c.Eps)
	}
	if !(c.Confidence > 0 && c.Confidence < 1) {
		return usagef("--confidence must be between 0 and 1, not %g", c.Confidence)
	}
	matchers, err := c.matchers()
	if err != nil {
		return err
	}
	var weights matrix
	t, err := j.load(&c.inputFlags, weights.from("--weights", c.Weights))
	if err != nil {
		return err
	}
	if weights.columns > 1 {
		return usagef("--weights must be one column, not %d", weights.columns)
	}
	sets := make([]npoint.Set, matchers[0].Points())
	for slot := range sets {
		sets[slot] = npoint.Set{Tree: t.reference, Weights: weights.values}
	}
	if t.query != t.reference {
		sets[len(sets)-1] = npoint.Set{Tree: t.query}
	}
	solve := c.count
	if c.Eps > 0 {
		solve = c.estimate
	}
	arrays, err := solve(j, sets, matchers)
	if _, ok := errors.AsType[*tree.RowError](err); ok {
		return t.blame(err)
	} else if err != nil {
		return err
	}
	return j.save(arrays...)
}

func (c *npointCommand) matchers() ([]npoint.Matcher, error) {
	matchers := make([]npoint.Matcher, len(c.Sides))
	for i, shape := range c.Sides {
		for side := range strings.SplitSeq(shape, ",") {
			ends, err := parseNumbers(strings.Split(side, ":")...)
			if err != nil || len(ends) != 2 {
				return nil, usagef("--sides: %q is not LO:HI", side)
			}
			matchers[i] = append(matchers[i], npoint.Side{Lo: ends[0], Hi: ends[1]})
		}
		if err := matchers[i].Check(); err != nil {
			return nil, usagef("--sides %s: %w", shape, err)
		}
		if len(matchers[i]) != len(matchers[0]) {
			return nil, usagef("--sides %s and %s have different numbers of points", c.Sides[0], shape)
		}
	}
	return matchers, nil
}

func (c *npointCommand) count(j *job, sets []npoint.Set, matchers []npoint.Matcher) ([]npy.Array, error) {
	counts, err := npoint.Tuples(j.ctx, sets, matchers, &npoint.TupleOptions{Run: j.traversal()})
	if err != nil {
		return nil, err
	}
	count := bigArray(j, counts.Count)
	low, high := count, count
	count.Name, low.Name, high.Name = "count", "low", "high"
	if c.Weights == "" {
		return []npy.Array{count, low, high}, nil
	}
	return []npy.Array{count, low, high, npy.Floats("weight", counts.Weight, len(matchers))}, nil
}

// bigArray holds counts as integers, unless one is too large.
func bigArray(j *job, counts []*big.Int) npy.Array {
	ints, floats, fit := make([]int, len(counts)), make([]float64, len(counts)), true
	for i, count := range counts {
		ints[i] = int(count.Int64())
		floats[i], _ = count.Float64()
		if count.Cmp(big.NewInt(math.MaxInt)) > 0 {
			fit = false
			j.notef("shape %d has exactly %v tuples, too many for an integer, so counts are written rounded", i+1, count)
		}
	}
	if fit {
		return npy.Ints("", ints, len(ints))
	}
	return npy.Floats("", floats, len(floats))
}

func (c *npointCommand) estimate(j *job, sets []npoint.Set, matchers []npoint.Matcher) ([]npy.Array, error) {
	options := &npoint.SampleOptions{TupleOptions: npoint.TupleOptions{Run: j.traversal()}, Confidence: c.Confidence, Seed: c.Seed}
	var weight, low, high []float64
	for _, m := range matchers {
		e, err := npoint.SampleTuples(j.ctx, sets, m, c.Eps, options)
		if err != nil {
			return nil, err
		}
		weight, low, high = append(weight, e.Weight), append(low, e.Low), append(high, e.High)
	}
	name, n := "count", len(matchers)
	if c.Weights != "" {
		name = "weight"
	}
	return []npy.Array{npy.Floats(name, weight, n), npy.Floats("low", low, n), npy.Floats("high", high, n)}, nil
}
