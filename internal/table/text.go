package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is the rows of a delimited file, and what parsing them found.
type text struct {
	separator rune
	body      []byte // from the header, or the first row, onwards
	firstLine int    // the number of body's first line
	hasHeader bool   // body starts with the header
	columns   []evidence
}

func (t *Table) readText(r io.Reader, size int64) error {
	var decoded bytes.Buffer
	decoded.Grow(int(min(size, 1<<30)) + bytes.MinRead)
	if _, err := decoded.ReadFrom(transform.NewReader(r, unicode.BOMOverride(transform.Nop))); err != nil {
		return fmt.Errorf("%s: %w", t.File, err)
	}
	data := decoded.Bytes()
	if bytes.IndexByte(data, 0) >= 0 {
		return fmt.Errorf("%s: %w: neither text nor a .npy array; save it as UTF-8 CSV", t.File, ErrLayout)
	}
	endLinesWithLF(data)
	if err := t.findLayout(data); err != nil {
		return err
	}

	// A cell takes at least a byte, which bounds what a wide header over blank lines can reserve.
	rows := min(bytes.Count(t.text.body, newline), len(data)/t.Width) + 1
	t.lines = make([]int, 0, rows)
	t.values = make([]float64, 0, rows*t.Width)
	t.text.columns = make([]evidence, t.Width)
	return t.eachRow(func(line int, record []string) {
		for c, s := range record {
			t.values = append(t.values, t.text.columns[c].parse(cell{t.Rows, c, s}))
		}
		t.lines = append(t.lines, line)
		t.Rows++
	})
}

var newline = []byte("\n")

// endLinesWithLF turns each lone CR, which encoding/csv does not take as a line end, into LF.
func endLinesWithLF(data []byte) {
	for i := bytes.IndexByte(data, '\r'); i >= 0; i = bytes.IndexByte(data, '\r') {
		if !bytes.HasPrefix(data[i+1:], newline) {
			data[i] = '\n'
		}
		data = data[i+1:]
	}
}

// eachRow visits the rows below the header. A record has Width trimmed cells, and is reused.
func (t *Table) eachRow(visit func(line int, record []string)) error {
	header := t.text.hasHeader
	rest, firstLine := t.text.body, t.text.firstLine
	r := newReader(rest, t.text.separator)
	for {
		next := rest[r.InputOffset():]
		for len(next) > 0 && (next[0] == '\n' || next[0] == '\r') {
			next = next[1:]
		}
		if len(next) == 0 {
			return nil
		}
		// csv.Reader's own comments would swallow a row that starts with #N/A, so start a new reader after each.
		if isComment(next) {
			_, next, _ = bytes.Cut(next, newline)
			firstLine += bytes.Count(rest[:len(rest)-len(next)], newline)
			rest, r = next, newReader(next, t.text.separator)
			continue
		}
		record, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s: %w: %w", t.line(firstLine+bad.StartLine-1), ErrLayout, bad.Err)
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		line += firstLine - 1
		switch filled := trim(record); {
		case header:
			header = false
		case filled == 0:
		case filled > t.Width || len(record) < t.Width:
			return fmt.Errorf("%s: %w: %d columns expected, %d found", t.line(line), ErrLayout, t.Width, filled)
		default:
			visit(line, record[:t.Width])
		}
	}
}

func newReader(data []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = separator != '\t' // it would merge empty cells, as it should for runs of spaces
	return r
}

// trim strips the space around each cell, and returns how many there are up to the last that is not empty.
func trim(record []string) (filled int) {
	for c, s := range record {
		if record[c] = strings.TrimSpace(s); record[c] != "" {
			filled = c + 1
		}
	}
	return filled
}

// isComment reports whether data starts with a # that stands alone, unlike that of #N/A or #ff0000.
func isComment(data []byte) bool {
	data = bytes.TrimLeft(data, " ")
	return len(data) > 0 && data[0] == '#' && (len(data) == 1 || data[1] <= ' ')
}
