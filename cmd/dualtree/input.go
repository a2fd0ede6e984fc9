package main

import (
	"errors"
	"fmt"

	"github.com/dualtree/dualtree/internal/table"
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

// A source says where points came from.
type source struct {
	origin table.Origin
	names  []string // of the coordinates; nil without a header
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
		t.query, err = query.build(options)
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

// blame turns a library's error into a fault of the file, at its line if it has one.
func (s source) blame(err error) error {
	place := s.origin.File
	if bad, ok := errors.AsType[*tree.RowError](err); ok {
		place, err = s.origin.Place(bad.Row), bad.Err
	}
	return fmt.Errorf("%s: %v", place, err) //nolint:errorlint // the fault is the file's even if it is an ErrArgument
}

// blameRow is blame for an error that names a row. It returns any other as it is.
func (s source) blameRow(err error) error {
	if _, ok := errors.AsType[*tree.RowError](err); ok {
		return s.blame(err)
	}
	return err
}

func (j *job) readPoints(in *inputFlags, attributes []attribute) (reference, query *points, err error) {
	r, err := j.readTable(in.Reference)
	if err != nil {
		return nil, nil, err
	}
	var taken []int
	var ofQuery []attribute
	for _, a := range attributes {
		if a.ofQuery && a.source != "" && in.Query != "" {
			// A column of the same name among the references is no coordinate either.
			ofQuery, taken = append(ofQuery, a), append(taken, r.Named(a.source)...)
			continue
		}
		columns, err := j.readAttribute(a, r)
		if err != nil {
			return nil, nil, err
		}
		taken = append(taken, columns...)
	}
	columns, err := in.coordinates(r, taken)
	if err != nil {
		return nil, nil, err
	}
	if reference, err = j.takePoints(r, columns); err != nil {
		return nil, nil, err
	}
	if query, err = j.readLike(in, r, columns, in.Query, ofQuery...); err != nil {
		return nil, nil, err
	}
	for i, c := range j.companions {
		if j.companions[i].points, err = j.readLike(in, r, columns, c.path, c.attribute); err != nil {
			return nil, nil, err
		}
	}
	return reference, query, nil
}

// readLike reads the points of a file that correspond to some columns of the reference. No path gives nil.
func (j *job) readLike(in *inputFlags, reference *table.Table, columns []int, path string, attributes ...attribute) (*points, error) {
	if path == "" {
		return nil, nil
	}
	t, err := j.readTable(path)
	if err != nil {
		return nil, err
	}
	var taken []int
	for _, a := range attributes {
		used, err := j.readAttribute(a, t)
		if err != nil {
			return nil, err
		}
		taken = append(taken, used...)
	}
	if columns, err = in.matching(t, reference, columns, taken); err != nil {
		return nil, err
	}
	return j.takePoints(t, columns)
}

func (j *job) takePoints(t *table.Table, columns []int) (*points, error) {
	j.notef("%s: %d points, columns %s", t.File, t.Rows, labels(t, columns))
	values, err := t.Numbers(columns)
	if errors.Is(err, table.ErrNumber) && len(columns) > 1 {
		err = fmt.Errorf("%w; correct it, or choose the coordinates with --columns", err)
	}
	p := &points{matrix{values, len(columns)}, source{origin: t.Origin}}
	if t.Names != nil {
		for _, c := range columns {
			p.names = append(p.names, t.Label(c))
		}
	}
	return p, err
}

func (j *job) readTable(path string) (t *table.Table, err error) {
	switch {
	case path != stdinName:
		t, err = table.ReadFile(path, j.workers())
	case j.stdin == nil:
		err = usagef("only one input can be standard input")
	default:
		t, err = table.Read("standard input", j.stdin, j.workers())
		j.stdin = nil
	}
	if err != nil {
		return nil, err
	}
	for _, note := range t.Notes() {
		j.notef("%s: %s", t.File, note)
	}
	return t, nil
}
