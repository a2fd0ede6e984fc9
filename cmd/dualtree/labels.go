package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/dualtree/dualtree/internal/npy"
	"github.com/dualtree/dualtree/internal/table"
)

// A labelColumn is the reference points' labels, as the ints that the library takes.
type labelColumn struct {
	codes []int // the labels themselves if they are whole numbers, or else places in one of these:
	// The distinct labels, in ascending order.
	numbers []float64
	texts   []string
}

// plainNumber leaves out codes such as 007, and digits too many for a float64 to tell apart.
var plainNumber = regexp.MustCompile(`^[+-]?(0|[1-9]\d{0,14})?(\.\d*)?([eE][+-]\d+)?$`)

// from returns the attribute that fills l.
func (l *labelColumn) from(source string) attribute {
	return attribute{flag: "--labels", source: source, take: func(t *table.Table, columns []int) error {
		if len(columns) != 1 {
			return usagef("--labels takes one column, not %d", len(columns))
		}
		cells, err := t.Strings(columns[0])
		if err != nil {
			return err
		}
		l.parse(cells)
		return nil
	}}
}

// parse takes the labels as numbers if all of them are, and otherwise as text.
func (l *labelColumn) parse(cells []string) {
	l.codes, l.texts = encode(cells)
	numbers, whole := make([]float64, len(l.texts)), true
	for i, text := range l.texts {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !plainNumber.MatchString(text) {
			l.unmark()
			return
		}
		numbers[i], whole = n, whole && n == math.Trunc(n) && math.Abs(n) < math.MaxInt
	}
	recoded, distinct := encode(numbers)
	if l.texts = nil; whole {
		for i, n := range numbers {
			recoded[i] = int(n)
		}
	} else {
		l.numbers = distinct
	}
	l.codes = lookUp(recoded, l.codes)
}

// unmark takes off the apostrophes that keep labels text in a spreadsheet.
func (l *labelColumn) unmark() {
	for i, cell := range l.texts {
		l.texts[i] = table.CellText(cell)
	}
	var recoded []int
	recoded, l.texts = encode(l.texts)
	l.codes = lookUp(recoded, l.codes)
}

// array returns the labels that some codes stand for.
func (l *labelColumn) array(name string, codes []int) npy.Array {
	switch {
	case l.texts != nil:
		return npy.Texts(name, lookUp(l.texts, codes), len(codes))
	case l.numbers != nil:
		return npy.Floats(name, lookUp(l.numbers, codes), len(codes))
	}
	return npy.Ints(name, codes, len(codes))
}

// accuracy describes how many of the predicted codes are the points' own.
func (l *labelColumn) accuracy(predicted []int) string {
	right := 0
	for row, code := range predicted {
		if code == l.codes[row] {
			right++
		}
	}
	return fmt.Sprintf("%.4f (%d of %d)", float64(right)/float64(len(predicted)), right, len(predicted))
}

// encode returns the distinct values in ascending order, and each value's place among them.
func encode[T cmp.Ordered](values []T) (places []int, distinct []T) {
	placeOf := map[T]int{}
	for _, value := range values {
		placeOf[value] = 0
	}
	distinct, places = slices.Sorted(maps.Keys(placeOf)), make([]int, len(values))
	for place, value := range distinct {
		placeOf[value] = place
	}
	for i, value := range values {
		places[i] = placeOf[value]
	}
	return places, distinct
}

func lookUp[T any](values []T, places []int) []T {
	found := make([]T, len(places))
	for i, place := range places {
		found[i] = values[place]
	}
	return found
}
