package table

import (
	"bytes"
	"errors"
	"slices"
)

const (
	// sampleLines is how many lines, other than blanks and comments, decide the layout.
	sampleLines = 200
	// longestCell is how far past its line the sample looks for the end of a quoted cell.
	longestCell = 1 << 16
)

// A line is one line of the sample, or several that a quoted cell joins.
type line struct {
	number, offset int
	raw            []byte
	cells          []string // up to the last that is not empty
	padded         int      // the number of cells with the empty ones at the end
	numeric        bool     // some cell is a number
	quoted         bool     // some cell is in quotes, and none is damaged
}

// newLine splits the first record of data. With an error, its cells are a best guess.
func newLine(data []byte, separator byte) (line, error) {
	record, length, err := split(nil, string(data), separator)
	cells := record[:filled(record)]
	l := line{raw: data[:length], cells: cells, padded: len(record), numeric: slices.ContainsFunc(cells, isNumber)}
	l.quoted = err == nil && (bytes.HasPrefix(l.raw, []byte{'"'}) || bytes.Contains(l.raw, []byte{separator, '"'}))
	return l, err
}

// sample splits the first lines. It lets stray quotes pass, as titles may hold anything and the rows are read again.
func sample(data []byte, separator byte) (lines []line) {
	for number, offset := 1, 0; offset < len(data) && len(lines) < sampleLines; {
		rest := data[offset:]
		_, later, _ := bytes.Cut(rest, newline)
		raw := rest[:len(rest)-len(later)]
		if !isComment(raw) && len(bytes.TrimSpace(raw)) > 0 {
			l, err := newLine(raw, separator)
			if errors.Is(err, errOpenQuote) {
				if joined, err := newLine(rest[:min(len(rest), len(raw)+longestCell)], separator); err == nil {
					l, raw = joined, joined.raw
				}
			}
			l.number, l.offset = number, offset
			lines = append(lines, l)
		}
		number, offset = number+bytes.Count(raw, newline), offset+len(raw)
	}
	return lines
}
