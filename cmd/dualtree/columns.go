package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dualtree/dualtree/internal/table"
)

var (
	latitude  = regexp.MustCompile(`(?i)(^|[^a-z])lat([^a-z]|$)|latitude`)
	longitude = regexp.MustCompile(`(?i)(^|[^a-z])(lon|lng|long)([^a-z]|$)|longitude`)
)

// coordinates chooses a table's coordinate columns. By default they are those that no attribute has taken.
func (in *inputFlags) coordinates(t *table.Table, taken []int) ([]int, error) {
	columns := remaining(t, taken)
	if len(in.Columns) > 0 {
		var err error
		if columns, err = findColumns(t, in.Columns); err != nil {
			return nil, usagef("--columns: %w", err)
		}
	}
	lat, lon := namedLike(latitude, t, columns), namedLike(longitude, t, columns)
	switch {
	case len(columns) == 0:
		return nil, usagef("%s has no column left for coordinates", t.File)
	case in.Latlon == nil && lat != nil && lon != nil:
		return nil, usagef("%s: columns %s look like latitude and longitude; add --latlon km or --latlon deg "+
			"for great-circle distances, or --latlon flat for plain ones", t.File, columnList(t, []int{lat[0], lon[0]}))
	case in.Latlon == nil:
		return columns, nil
	case len(lat) == 1 && len(lon) == 1 && lat[0] != lon[0] && len(in.Columns) <= 2:
		return []int{lat[0], lon[0]}, nil
	case len(columns) == 2 && (t.Names == nil || len(in.Columns) > 0):
		return columns, nil
	}
	return nil, usagef("--latlon: which of %s's columns %s are latitude and longitude? Give --columns LAT,LON", t.File, columnList(t, columns))
}

// matching chooses the query's columns that correspond to the reference's coordinates.
func (in *inputFlags) matching(query, reference *table.Table, columns, taken []int) ([]int, error) {
	if query.Names != nil && reference.Names != nil {
		var names []string
		for _, c := range columns {
			names = append(names, reference.Label(c))
		}
		found, err := findColumns(query, names)
		if err == nil || in.Latlon == nil || len(in.Columns) > 0 {
			return found, err
		}
	}
	own := remaining(query, taken)
	switch {
	case query.Names != nil || reference.Names == nil && len(in.Columns) > 0 && query.Width > len(columns):
		var err error
		if own, err = in.coordinates(query, taken); err != nil {
			return nil, err
		}
	case query.Width == reference.Width && len(taken) == 0:
		return columns, nil
	}
	if len(own) != len(columns) {
		return nil, fmt.Errorf("%s has %d columns, but the points of %s have %d coordinates", query.File, len(own), reference.File, len(columns))
	}
	return own, nil
}

// findColumns looks up each word as a name, or else as a number from 1.
func findColumns(t *table.Table, words []string) ([]int, error) {
	var columns []int
	for _, word := range words {
		found := t.Named(word)
		if n, err := strconv.Atoi(strings.TrimSpace(word)); found == nil && err == nil && n >= 1 && n <= t.Width {
			found = []int{n - 1}
		}
		switch {
		case found == nil:
			return nil, fmt.Errorf("%s has no column %q; it has %s", t.File, word, columnList(t, remaining(t, nil)))
		case len(found) > 1:
			return nil, fmt.Errorf("%s has %d columns named %q", t.File, len(found), word)
		case slices.Contains(columns, found[0]):
			return nil, fmt.Errorf("column %q of %s is given twice", word, t.File)
		}
		columns = append(columns, found[0])
	}
	return columns, nil
}

// remaining returns the columns not taken. It leaves out those that a header does not name:
// they are the row numbers that pandas and R write.
func remaining(t *table.Table, taken []int) []int {
	var columns []int
	for c := range t.Width {
		if !slices.Contains(taken, c) && (t.Names == nil || t.Names[c] != "") {
			columns = append(columns, c)
		}
	}
	return columns
}

func namedLike(pattern *regexp.Regexp, t *table.Table, columns []int) []int {
	var found []int
	for _, c := range columns {
		if pattern.MatchString(t.Label(c)) {
			found = append(found, c)
		}
	}
	return found
}

// columnList lists columns for a message.
func columnList(t *table.Table, columns []int) string {
	const most = 20
	var words []string
	for _, c := range columns[:min(len(columns), most)] {
		words = append(words, t.Label(c))
	}
	if len(columns) > most {
		words = append(words, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return strings.Join(words, ", ")
}
