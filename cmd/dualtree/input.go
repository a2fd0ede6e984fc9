package main

import (
	"errors"

	"github.com/dualtree/dualtree/tree"
)

const stdinName = "-"

// inputFlags say where the points are.
type inputFlags struct {
	Reference string    `arg:"" help:"Points to search or sum over: a CSV, TSV or whitespace table, a .npy array, or - for standard input."`
	Query     string    `arg:"" optional:"" help:"Points to answer for (default: the reference points)."`
	Columns   []string  `group:"Input:" placeholder:"NAME" help:"Coordinate columns, by name or by number from 1 (default: all remaining)."`
	Latlon    *string   `group:"Input:" enum:"km,deg,flat" placeholder:"km|deg|flat" help:"Coordinates are latitude and longitude in degrees. Distances are great-circle in this unit, or plain with flat."`
	Metric    string    `group:"Input:" enum:"euclidean,manhattan,chebyshev" default:"euclidean" placeholder:"NAME" help:"How distance is measured: euclidean (default), manhattan or chebyshev."`
	Box       []float64 `group:"Input:" placeholder:"L" help:"Wrap the coordinates in a periodic box: one period, or one for each axis, where 0 leaves an axis open."`
}

var metrics = map[string]tree.Space{"euclidean": tree.Euclidean(), "manhattan": tree.Manhattan(), "chebyshev": tree.Chebyshev()}

func (in *inputFlags) space() tree.Space {
	switch {
	case in.Latlon == nil || *in.Latlon == "flat":
		return metrics[in.Metric].Periodic(in.Box...)
	case *in.Latlon == "km":
		return tree.Sphere(tree.EarthKilometres)
	}
	return tree.Sphere(tree.Degrees)
}

// checkSpace blames the flags, and not a file, for a space that cannot hold points of dim coordinates.
func (in *inputFlags) checkSpace(dim int) error {
	switch space := in.space(); {
	case space.Radius() > 0 && (len(in.Box) > 0 || !metrics[in.Metric].Squares()):
		return usagef("--box and --metric do not go with --latlon %s", *in.Latlon)
	case len(in.Box) > 0:
		if _, err := tree.New[float64](nil, dim, &tree.Options{Space: space}); errors.Is(err, tree.ErrArgument) {
			return usagef("--box: %w", err)
		}
	}
	return nil
}

// A companion is a further file of points, whose columns are chosen as a query's are.
type companion struct {
	path      string // empty if the flag is absent
	attribute attribute
	into      **tree.Tree
	points    *points
}

// points are the coordinates from one file.
type points struct {
	matrix
	source
}

// trees are the inputs, built. With one file, query is reference.
type trees struct {
	reference, query *tree.Tree
	source           // of reference
}

// join pairs queries with references. With one file, others leaves out each point's own row.
func (t trees) join(others bool) tree.Join {
	if others && t.query == t.reference {
		return tree.Others(t.reference)
	}
	return tree.Cross(t.query, t.reference)
}

// load checks the outputs, reads the points and their attributes, and builds the trees.
func (j *job) load(in *inputFlags, attributes ...attribute) (t trees, err error) {
	sources := []string{in.Reference, in.Query}
	for _, a := range attributes {
		sources = append(sources, a.source)
	}
	for _, c := range j.companions {
		sources = append(sources, c.path, c.attribute.source)
	}
	if err := j.checkOutputs(sources); err != nil {
		return t, err
	}

	j.lap()
	reference, query, err := j.readPoints(in, attributes)
	if err != nil {
		return t, err
	}
	if err := in.checkSpace(reference.columns); err != nil {
		return t, err
	}
	j.stats.Read = j.lap()

	options := &tree.Options{Space: in.space(), Workers: j.workers(), Resolution: j.resolution, LeafSize: j.leafSize}
	t.source = reference.source
	t.reference, err = reference.build(options)
	if t.query = t.reference; err == nil && query != nil {
		own := *options
		if n := len(query.values) / query.columns; j.anyOrder != nil && j.anyOrder(n, t.reference) {
			own.LeafSize = n
		}
		t.query, err = query.build(&own)
	}
	for _, c := range j.companions {
		if err == nil && c.points != nil {
			*c.into, err = c.points.build(options)
		}
	}
	j.stats.Build = j.lap()
	return t, err
}

func (p *points) build(options *tree.Options) (*tree.Tree, error) {
	t, err := tree.New(p.values, p.columns, options)
	if err != nil {
		return nil, p.blame(err)
	}
	return t, nil
}
