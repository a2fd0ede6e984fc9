package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// findLayout settles the separator, the header, the width and where the rows begin.
func (t *Table) findLayout(data []byte) error {
	separator := chooseSeparator(data)
	if separator == ' ' {
		for i, b := range data {
			if b == '\t' {
				data[i] = ' '
			}
		}
	}
	lines := slices.DeleteFunc(sample(data, separator), func(l line) bool { return len(l.cells) == 0 })
	if len(lines) == 0 {
		return fmt.Errorf("%s: %w: it is empty", t.File, ErrLayout)
	}

	row := typicalRow(lines)
	top, hasHeader := findTop(lines, row)
	start := lines[top]
	t.Width = len(row.cells)
	t.text = &text{piece: piece{data[start.offset:], start.number, hasHeader}, separator: separator}
	if hasHeader {
		t.Names, t.Width = start.cells, len(start.cells)
		t.Names[0] = strings.TrimPrefix(t.Names[0], "#")
	} else {
		if top > 0 && !isTitle(lines[top-1], lines[top:]) {
			above := lines[top-1]
			return fmt.Errorf(`%s: %.40q is %w above %d columns; give each column a name, or start the line with "# "`,
				t.line(above.number), bytes.TrimSpace(above.raw), ErrAmbiguous, t.Width)
		}
		t.Names = commentedHeader(data[:start.offset], separator, t.Width)
		if t.Names == nil && countsUp(start.cells) && bytes.ContainsRune(row.raw, '.') {
			t.doubtfulLine = start.number
		}
	}
	for _, l := range lines[:top] {
		t.titleLines = append(t.titleLines, l.number)
	}
	return nil
}

// chooseSeparator returns the separator that splits numbers off most lines. Tabs and semicolons win close calls,
// because their files may also hold commas and spaces. A space stands for any run of spaces and tabs.
func chooseSeparator(data []byte) byte {
	separators := []byte{'\t', ';', ',', ' '}
	votes := make([]int, len(separators))
	for i, separator := range separators {
		for _, l := range sample(data, separator) {
			switch {
			case l.padded > 1 && l.numeric && l.quoted && separator != ' ':
				// This outvotes a separator that is only inside the quotes, as in 1,"2;3;4".
				votes[i] += 3 * sampleLines * max(1, bytes.Count(l.raw, newline))
			case l.padded > 1 && l.numeric:
				votes[i] += sampleLines
			case l.padded > 1 && separator != ' ':
				votes[i]++ // decides only among lines of text
			}
		}
	}
	most := slices.Max(votes)
	if most == 0 {
		return ',' // one column, in which labels may hold spaces
	}
	return separators[slices.IndexFunc(votes, func(n int) bool { return 2*n > most })]
}

// typicalRow returns a line with numbers that has the commonest width, or else the first line.
func typicalRow(lines []line) line {
	best, seen := lines[0], map[int]int{}
	for _, l := range lines {
		if l.numeric {
			seen[len(l.cells)]++
			if !best.numeric || seen[len(l.cells)] >= seen[len(best.cells)] {
				best = l
			}
		}
	}
	return best
}

// findTop returns the index of the header, or of the first row if there is none.
func findTop(lines []line, row line) (top int, hasHeader bool) {
	first := slices.IndexFunc(lines, func(l line) bool {
		return isNumber(l.cells[0]) || l.numeric && len(l.cells) == len(row.cells)
	})
	if first < 0 {
		return 0, true
	}
	if cells := lines[first].cells; first == 0 && cells[0] == "" && cells[1] == "0" && countsUp(cells[1:]) && isNumber(row.cells[0]) {
		return 0, true // pandas, with an index and no names
	}
	fits := func(l line) bool { return l.isNames() && len(l.cells) >= len(row.cells) && len(l.cells) <= row.padded }
	for top = first - 1; top >= 0; top-- {
		// Of two such lines together the upper is the header, so that a row of words is refused and not passed over.
		if fits(lines[top]) && (top == 0 || !fits(lines[top-1]) || lines[top-1].number+1 < lines[top].number) {
			return top, true
		}
	}
	// A title such as "Survey, 2024" looks like a row, but has words where the rows have numbers.
	top = slices.IndexFunc(lines, func(l line) bool { return fits(l) || !l.hasWordAmongNumbersOf(row) })
	if top > first && fits(lines[top]) {
		return top, true
	}
	return first, false
}

var missingValue = regexp.MustCompile(`^(#?N/?A|n/a|null|NULL|None)$`)

// isNames reports whether l could be a header, unlike a row of misspelt numbers or missing values.
func (l *line) isNames() bool {
	missing := 0
	for _, cell := range l.cells {
		if missingValue.MatchString(cell) {
			missing++
		}
	}
	return bytes.ContainsFunc(l.raw, unicode.IsLetter) && !l.numeric && missing < min(2, len(l.cells))
}

func (l *line) hasWordAmongNumbersOf(row line) bool {
	for c, cell := range l.cells[:min(len(l.cells), len(row.cells))] {
		if isNumber(row.cells[c]) && !isNumber(cell) && strings.ContainsFunc(cell, unicode.IsLetter) && !missingValue.MatchString(cell) {
			return true
		}
	}
	return false
}

// countsUp reports whether the numbers among some cells are consecutive integers, as in 0,1,2 or name,2020,2021.
func countsUp(cells []string) bool {
	numbers := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !isNumber(cell) })
	for i, number := range numbers {
		if first, err := strconv.Atoi(numbers[0]); err != nil || number != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(numbers) > 0
}

// isTitle reports whether the line above rows that have no header is neither a damaged row nor a header that does not fit.
func isTitle(above line, rows []line) bool {
	switch {
	case strings.ContainsAny(above.cells[0][:min(1, len(above.cells[0]))], "0123456789+-."):
		return false
	case above.number+1 < rows[0].number || strings.HasPrefix(above.cells[0], "#") && !above.numeric:
		return true
	}
	// One name above lines such as 1,5 may head a single column with decimal commas.
	return len(above.cells) == 1 && slices.ContainsFunc(rows, func(l line) bool { return !isNumber(string(bytes.TrimSpace(l.raw))) })
}

// commentedHeader returns the names in a comment that ends the preamble, as numpy.savetxt writes them, or nil.
func commentedHeader(preamble []byte, separator byte, width int) []string {
	preamble = bytes.TrimSuffix(preamble, newline)
	last, ok := bytes.CutPrefix(preamble[bytes.LastIndexByte(preamble, '\n')+1:], []byte("#"))
	l, _ := newLine(last, separator)
	if !ok || l.numeric || len(l.cells) != width {
		return nil
	}
	return l.cells
}
