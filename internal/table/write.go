package table

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dualtree/dualtree/internal/npy"
)

// WriteCSV writes arrays side by side; they must have the same number of rows.
// An array with more than one axis takes the columns name_1, name_2 and so on. Floats read back exactly.
func WriteCSV(w io.Writer, arrays []npy.Array) error {
	var names []string
	rows, widths := 1, make([]int, len(arrays))
	for i, a := range arrays {
		widths[i] = 1
		for axis, n := range a.Shape {
			if axis == 0 {
				rows = n
			} else {
				widths[i] *= n
			}
		}
		if len(a.Shape) < 2 {
			names = append(names, a.Name)
			continue
		}
		for c := range widths[i] {
			names = append(names, fmt.Sprintf("%s_%d", a.Name, c+1))
		}
	}

	out := bufio.NewWriterSize(w, 1<<16)
	if _, err := fmt.Fprintln(out, strings.Join(names, ",")); err != nil {
		return err
	}
	var line []byte
	for row := range rows {
		line = line[:0]
		for i, a := range arrays {
			for at := row * widths[i]; at < (row+1)*widths[i]; at++ {
				if a.Ints != nil {
					line = strconv.AppendInt(line, int64(a.Ints[at]), 10)
				} else {
					line = strconv.AppendFloat(line, a.Floats[at], 'g', -1, 64)
				}
				line = append(line, ',')
			}
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}
