package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
)

// A splitter cuts records into cells with no space around them. A separator ' ' stands for any run of spaces.
type splitter struct {
	separator byte
	lazy      bool // takes stray quotes for text
	cells     []string
	source    strings.Reader
	quoted    *csv.Reader // of source
}

// split returns the cells of the first record of text, which the next call overwrites, and the record's length.
func (s *splitter) split(text string) (cells []string, length int, err error) {
	cells, start, quotes := s.cells[:0], 0, 0
	for ; ; length++ {
		last := length == len(text) || text[length] == '\n'
		if !last && text[length] != s.separator {
			if text[length] == '"' {
				quotes++
			}
			continue
		}
		cell := text[start:length]
		if quotes > 0 {
			if cell = strings.TrimSuffix(cell, "\r"); quotes != 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
				return s.splitQuoted(text)
			}
			cell = cell[1 : len(cell)-1]
		}
		if last || s.separator != ' ' || start < length {
			cells = append(cells, trimmed(cell))
		}
		if start, quotes = length+1, 0; last {
			s.cells = cells
			return cells, min(start, len(text)), nil
		}
	}
}

// splitQuoted is for records whose quotes do more than enclose a plain cell. encoding/csv takes twice as long over the others.
func (s *splitter) splitQuoted(text string) (cells []string, length int, err error) {
	if s.quoted == nil {
		s.quoted = csv.NewReader(&s.source)
		s.quoted.Comma, s.quoted.FieldsPerRecord, s.quoted.ReuseRecord, s.quoted.LazyQuotes = rune(s.separator), -1, true, s.lazy
		s.quoted.TrimLeadingSpace = s.separator != '\t' // it would merge empty cells, as it should for runs of spaces
	}
	quotes := 0
	for line := range strings.Lines(text) {
		length += len(line)
		if quotes += strings.Count(line, `"`); quotes%2 == 0 {
			break
		}
	}
	s.source.Reset(text[:length])
	cells, err = s.quoted.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		err = bad.Err // its line numbers count only what this reader was given
	}
	for c, cell := range cells {
		cells[c] = trimmed(cell)
	}
	return cells, length, err
}

// trimmed is strings.TrimSpace, without the call where there is nothing to trim.
func trimmed(s string) string {
	if s != "" && int8(s[0]) > ' ' && int8(s[len(s)-1]) > ' ' {
		return s
	}
	return strings.TrimSpace(s)
}

// filled returns how many cells there are up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// eachRow visits the rows of a piece. A record has Width cells, and is reused.
// It returns the first line that it passed over as blank or a comment, or 0.
func (t *Table) eachRow(p piece, visit func(line int, record []string)) (passed int, err error) {
	s, header := splitter{separator: t.text.separator}, p.hasHeader
	mayQuote := bytes.Contains(p.body, quote)
	for rest, line := string(p.body), p.firstLine; rest != ""; line++ {
		var record []string
		length := 0
		if isComment(rest) {
			comment, _, _ := strings.Cut(rest, "\n")
			length = min(len(comment)+1, len(rest))
		} else if record, length, err = s.split(rest); err != nil {
			return 0, fmt.Errorf("%s: %w: %w", t.line(line), ErrLayout, err)
		}
		switch n := filled(record); {
		case header:
			header = false
		case n == 0:
			if passed == 0 {
				passed = line
			}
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
