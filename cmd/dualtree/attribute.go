package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/dualtree/dualtree/internal/table"
)

// An attribute is data that goes with each reference point, such as its weights.
type attribute struct {
	flag   string
	source string // columns of the reference file, or a file of its own; empty if the flag is absent
	take   func(t *table.Table, columns []int) error
	// ofQuery makes it go with each query instead, and its columns those of the query file.
	ofQuery bool
}

// A matrix is a row-major array of numbers.
type matrix struct {
	values  []float64
	columns int
}

// from returns the attribute that fills m.
func (m *matrix) from(flag, source string) attribute {
	return attribute{flag: flag, source: source, take: func(t *table.Table, columns []int) (err error) {
		m.columns = len(columns)
		m.values, err = t.Numbers(columns)
		return err
	}}
}

// oneColumn returns the attribute that hands take its only column.
func oneColumn(flag, source string, take func(t *table.Table, column int) error) attribute {
	return attribute{flag: flag, source: source, take: func(t *table.Table, columns []int) error {
		if len(columns) != 1 {
			return usagef("%s takes one column, not %d", flag, len(columns))
		}
		return take(t, columns[0])
	}}
}

// A vector is a number for each point. It is nil if its flag is absent.
type vector []float64

// from returns the attribute that fills v.
func (v *vector) from(flag, source string) attribute {
	return oneColumn(flag, source, func(t *table.Table, column int) (err error) {
		*v, err = t.Numbers([]int{column})
		return err
	})
}

// readAttribute returns the columns of the reference table that the attribute used, if any.
func (j *job) readAttribute(a attribute, reference *table.Table) ([]int, error) {
	if a.source == "" {
		return nil, nil
	}
	columns, err := findColumns(reference, strings.Split(a.source, ","))
	if err == nil {
		return columns, a.take(reference, columns)
	}
	if _, missing := os.Stat(a.source); missing != nil && a.source != stdinName {
		return nil, usagef("%s %s is not a file, and %w", a.flag, a.source, err)
	}
	t, err := j.readTable(a.source)
	if err != nil {
		return nil, err
	}
	if t.Names != nil && t.Rows+1 == reference.Rows {
		return nil, fmt.Errorf("%s: %s has %d rows under the header %q, but %s has %d; if that is a row, put a name above it",
			a.flag, t.File, t.Rows, t.Label(0), reference.File, reference.Rows)
	}
	if t.Rows != reference.Rows {
		return nil, fmt.Errorf("%s: %s has %d rows, but %s has %d", a.flag, t.File, t.Rows, reference.File, reference.Rows)
	}
	return nil, a.take(t, remaining(t, nil))
}

// noteUnweighted points out a file that has no weights although the data do.
func (j *job) noteUnweighted(dataWeights, path, flag, weights string) {
	if dataWeights != "" && path != "" && weights == "" {
		j.notef("%s has no %s, so its points weigh 1", path, flag)
	}
}
