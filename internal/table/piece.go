package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
)

// pieceBytes is about how much text a worker parses at a time.
const pieceBytes = 1 << 18

// A piece is whole records of a delimited file.
type piece struct {
	body      []byte
	firstLine int  // the number of body's first line
	hasHeader bool // body starts with the header
}

// cut divides p at the ends of records, into pieces of about size bytes.
func (p piece) cut(size int) (pieces []piece) {
	for len(p.body) > 0 {
		plain, _, _ := bytes.Cut(p.body[:min(size, len(p.body))], quote)
		end, quoted := bytes.LastIndexByte(plain, '\n')+1, false
		for line := range bytes.Lines(p.body[end:]) {
			if quoted || !isComment(line) {
				quoted = quoted != (bytes.Count(line, quote)%2 == 1)
			}
			if end += len(line); end >= size && !quoted {
				break
			}
		}
		pieces = append(pieces, piece{p.body[:end], p.firstLine, p.hasHeader})
		p = piece{p.body[end:], p.firstLine + bytes.Count(p.body[:end], newline), false}
	}
	return pieces
}

// A part is the rows that a piece gave. It fills the table's arrays from start, and leaves a gap for lines passed over.
type part struct {
	start, rows int
	passed      int // the first line passed over, or 0
	columns     []evidence
	err         error
}

// parse fills the table from its text, in pieces of about size bytes.
func (t *Table) parse(size, workers int) error {
	pieces := t.text.cut(size)
	parts, room := make([]part, len(pieces)), 0
	for i, p := range pieces {
		parts[i].start = room
		// A cell takes at least a byte, which bounds what a wide header over blank lines can reserve.
		room += min(bytes.Count(p.body, newline), len(p.body)/t.Width) + 1
	}
	if err := memory.CheckInput(float64(len(t.text.body)) + 8*float64(room)*float64(t.Width+1)); err != nil {
		return fmt.Errorf("%s: %w", t.File, err)
	}
	t.lines, t.values = memory.Resize(t.lines, room), memory.Resize(t.values, room*t.Width)
	_ = parallel.For(context.Background(), workers, len(pieces), 1, func(i, _ int) { // only a context can fail it
		parts[i] = t.parsePiece(pieces[i], parts[i].start)
	})

	t.text.columns = make([]evidence, t.Width)
	var last piece
	for i, p := range parts {
		if p.err != nil {
			return p.err
		}
		t.gapLine = cmp.Or(t.gapLine, p.passed)
		for c, e := range p.columns {
			t.text.columns[c].add(e, t.Rows-p.start)
		}
		copy(t.lines[t.Rows:], t.lines[p.start:][:p.rows])
		copy(t.values[t.Rows*t.Width:], t.values[p.start*t.Width:][:p.rows*t.Width])
		if t.Rows += p.rows; p.rows > 0 {
			last = pieces[i]
		}
	}
	t.lines, t.values = t.lines[:t.Rows], t.values[:t.Rows*t.Width]
	if t.Rows == 0 || t.gapLine > t.lines[t.Rows-1] {
		t.gapLine = 0
	}
	return t.checkTotals(last)
}

func (t *Table) parsePiece(p piece, start int) part {
	row, columns := start, make([]evidence, t.Width)
	passed, err := t.eachRow(p, func(line int, record []string) {
		values := t.values[row*t.Width:]
		for c, s := range record {
			values[c] = columns[c].parse(row, c, s)
		}
		t.lines[row] = line
		row++
	})
	return part{start, row - start, passed, columns, err}
}

var totalLabel = regexp.MustCompile(`(?i)^(grand )?(totals?|sum):?$`)

// checkTotals refuses a last row that is labelled as a total and adds up a column. Its label is in
// no coordinate, so it would pass for a point.
func (t *Table) checkTotals(last piece) error {
	var final []string
	_, _ = t.eachRow(last, func(_ int, record []string) { final = append(final[:0], record...) }) // it was read before
	label := slices.IndexFunc(final, totalLabel.MatchString)
	if label < 0 || t.Rows < 3 {
		return nil
	}
	for c, e := range t.text.columns {
		sum, total := 0.0, t.values[(t.Rows-1)*t.Width+c]
		for row := range t.Rows - 1 {
			sum += t.values[row*t.Width+c]
		}
		if e.bad == nil && math.Abs(sum-total) < 1e-3*math.Abs(total) { // cells are saved rounded
			return fmt.Errorf(`%s is %w: the row adds up column %s; remove it, or start the line with "# "`,
				t.describe(&cell{t.Rows - 1, label, final[label]}), ErrAmbiguous, t.Label(c))
		}
	}
	return nil
}
