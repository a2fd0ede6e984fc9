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

	"github.com/dualtree/dualtree/internal/memory"
)

// text is the rows of a delimited file, and what parsing them found.
type text struct {
	piece     // from the header, or the first row, onwards
	separator rune
	columns   []evidence
}

func (t *Table) readText(r io.Reader, size int64, workers int) error {
	if err := memory.CheckInput(float64(size) + bytes.MinRead); err != nil {
		return fmt.Errorf("%s: %w", t.File, err)
	}
	decoded := bytes.NewBuffer(memory.Resize[byte](nil, int(size)+bytes.MinRead)[:0])
	if _, err := decoded.ReadFrom(transform.NewReader(r, unicode.BOMOverride(transform.Nop))); err != nil {
		return fmt.Errorf("%s: %w", t.File, err)
	}
	data := decoded.Bytes()
	if before, _, found := bytes.Cut(data, []byte{0}); found {
		return fmt.Errorf("%s: %w: neither text nor a .npy array, for a NUL on line %d; save it as UTF-8 CSV",
			t.File, ErrLayout, bytes.Count(before, newline)+1)
	}
	endLinesWithLF(data)
	if err := t.findLayout(data); err != nil {
		return err
	}
	return t.parse(pieceBytes, workers)
}

var newline, quote = []byte("\n"), []byte(`"`)

// endLinesWithLF turns each lone CR, which encoding/csv does not take as a line end, into LF.
func endLinesWithLF(data []byte) {
	for i := bytes.IndexByte(data, '\r'); i >= 0; i = bytes.IndexByte(data, '\r') {
		if !bytes.HasPrefix(data[i+1:], newline) {
			data[i] = '\n'
		}
		data = data[i+1:]
	}
}

// eachRow visits the rows of a piece. A record has Width trimmed cells, and is reused.
func (t *Table) eachRow(p piece, visit func(line int, record []string)) error {
	header := p.hasHeader
	rest, firstLine := p.body, p.firstLine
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
