package table

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
)

// eachRow visits the rows of a piece. A record has Width cells, and is reused.
// It returns the first line that it passed over as blank or a comment, or 0.
func (t *Table) eachRow(p piece, visit func(line int, record []string)) (passed int, err error) {
	var record []string
	header, mayQuote := p.hasHeader, bytes.ContainsRune(p.body, '"')
	for rest, line := string(p.body), p.firstLine; rest != ""; line++ {
		length := 0
		if record = record[:0]; isComment(rest) {
			comment, _, _ := strings.Cut(rest, "\n")
			length = min(len(comment)+1, len(rest))
		} else if record, length, err = split(record, rest, t.text.separator); err != nil {
			return 0, fmt.Errorf("%s: %w: %w", t.line(line), ErrLayout, err)
		}
		switch n := filled(record); {
		case header:
			header = false
		case n == 0:
			passed = cmp.Or(passed, line)
		case n > t.Width || len(record) < t.Width:
			return 0, fmt.Errorf("%s: %w: %d columns expected, %d found", t.line(line), ErrLayout, t.Width, n)
		default:
			visit(line, record[:t.Width])
		}
		if mayQuote {
			line += strings.Count(rest[:length-1], "\n")
		}
		rest = rest[length:]
	}
	return passed, nil
}

// isComment reports whether data starts with a # that stands alone, unlike that of #N/A or #ff0000.
func isComment[T string | []byte](data T) bool {
	for len(data) > 0 && data[0] == ' ' {
		data = data[1:]
	}
	return len(data) > 0 && data[0] == '#' && (len(data) == 1 || data[1] <= ' ')
}
