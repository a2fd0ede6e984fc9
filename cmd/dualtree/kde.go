package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dualtree/dualtree/density"
	"github.com/dualtree/dualtree/internal/npy"
	"github.com/dualtree/dualtree/tree"
)

type kdeCommand struct {
	inputFlags
	smoothingFlags
	Grid  gridFlag `placeholder:"N|LO:HI:N,..." help:"Answer on a grid: N values over the data, or from LO to HI. Give one for all axes, or one for each."`
	Plot  string   `placeholder:"FILE" help:"Also draw a 1-D or 2-D density to a .png or .svg file, over --grid if there is one."`
	Scale string   `enum:"linear,log" default:"linear" placeholder:"linear|log" help:"The plot's scale of density (default: linear)."`
}

func (*kdeCommand) Help() string {
	return `Writes log_density, the natural logarithm of a density that integrates to 1, and with --grid also point.
With --latlon km or deg it is per square kilometre or degree. The bandwidth used goes to standard error.

Examples:

	dualtree kde points.csv queries.csv
	dualtree kde --columns x --bandwidth cv --grid 0:1:101 --plot x.svg points.csv
	dualtree kde --latlon km --bandwidth 150 --plot map.png --scale log --out density.csv earthquakes.csv`
}

func (c *kdeCommand) Run(j *job) error {
	if c.Grid != nil && (c.Query != "" || c.LeaveOneOut) {
		return usagef("--grid takes the place of a query file, and of --leave-one-out")
	}
	j.plot.Path = c.Plot
	t, options, err := c.load(j, &c.inputFlags)
	if err != nil {
		return err
	}
	switch dim := t.reference.Dim(); {
	case len(c.Grid) > 1 && len(c.Grid) != dim:
		return usagef("--grid has %d axes, but the points have %d coordinates", len(c.Grid), dim)
	case c.Plot != "" && dim > 2:
		return usagef("--plot draws 1 or 2 coordinates, not %d; choose them with --columns", dim)
	}
	estimate, err := density.New(j.ctx, t.reference, options)
	if err != nil {
		return c.explain(t, err)
	}
	j.noteBandwidth(estimate.BandwidthMatrix())

	var onGrid sampled
	if c.Grid != nil || c.Plot != "" {
		onGrid.grid = c.grid(estimate)
		onGrid.logs, err = estimate.LogDensityOn(j.ctx, onGrid.grid, &options.Run)
		if errors.Is(err, tree.ErrPoint) {
			return usageError{err}
		} else if err != nil {
			return err
		}
	}
	if c.Plot != "" {
		if err := c.draw(j, t.names, estimate.Bandwidths(), onGrid); err != nil {
			return err
		}
	}
	if c.Grid != nil {
		points, err := onGrid.grid.Points()
		if err != nil {
			return err
		}
		return j.save(npy.Floats("point", points, len(onGrid.logs), len(onGrid.grid)), perQuery("log_density", onGrid.logs, 1))
	}
	logs, err := estimate.LogDensity(j.ctx, t.join(c.LeaveOneOut), &options.Run)
	if errors.Is(err, density.ErrDegenerate) {
		return t.blame(err)
	} else if err != nil {
		return err
	}
	return j.save(perQuery("log_density", logs, 1))
}

// sampled holds log densities on a grid.
type sampled struct {
	grid density.Grid
	logs []float64
}

// grid returns what --grid asks for, or else a grid fine enough to plot.
func (c *kdeCommand) grid(estimate *density.Estimator) density.Grid {
	grid := estimate.Cover(2001)
	if c.Grid == nil {
		if len(grid) == 2 {
			grid[0].N, grid[1].N = 601, 601
		}
		if c.Latlon != nil {
			grid[1].N = 1201
		}
		return grid
	}
	for axis := range grid {
		asked := c.Grid[axis%len(c.Grid)]
		if grid[axis].N = asked.N; asked.bounded {
			grid[axis] = asked.Axis
		}
	}
	return grid
}

// A gridFlag splits itself, as kong would take a list's negative numbers for flags.
type gridFlag []gridAxis

func (g *gridFlag) UnmarshalText(text []byte) error {
	for word := range strings.SplitSeq(string(text), ",") {
		var a gridAxis
		if err := a.parse(word); err != nil {
			return err
		}
		*g = append(*g, a)
	}
	return nil
}

// A gridAxis is N or LO:HI:N.
type gridAxis struct {
	density.Axis
	bounded bool
}

func (a *gridAxis) parse(text string) error {
	words := strings.Split(text, ":")
	var badMin, badMax, badN error
	if a.bounded = len(words) == 3; a.bounded {
		a.Min, badMin = strconv.ParseFloat(words[0], 64)
		a.Max, badMax = strconv.ParseFloat(words[1], 64)
		text = words[2]
	}
	a.N, badN = strconv.Atoi(text)
	if errors.Join(badMin, badMax, badN) != nil || a.N < 2 || a.bounded && !(a.Min < a.Max) {
		return errors.New("each axis is N or LO:HI:N, with N at least 2 and LO under HI")
	}
	return nil
}
