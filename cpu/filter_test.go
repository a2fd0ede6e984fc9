package cpu_test

import (
	"unsafe"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/purego"
)

func init() {
	comparisons["Filter"] = func(x *trial) []any {
		// Small whole numbers make fused and unfused sums the same.
		twins := func(n int, same bool, offset float32) []purego.Twin {
			s := unsafe.Slice((*purego.Twin)(unsafe.Pointer(unsafe.SliceData(room[int64](x, n)))), n)
			for i := range s {
				if s[i] = (purego.Twin{float32(x.IntN(9)-4) + offset, float32(x.IntN(9) - 4)}); same {
					s[i][1] = s[i][0]
				}
			}
			return s
		}
		const width = purego.PanelBlocks * lanes
		rows := purego.FilterRows * (1 + x.n%5)
		products, places := twins(rows*width, false, 0), room[int64](x, rows*purego.PanelBlocks)
		n := pick(x, purego.Filter, cpu.Filter)(products, places, twins(rows*x.dim, true, 0), twins(rows, true, 10.5), twins(x.dim*width, false, 0))
		kept := map[int64][lanes]purego.Twin{}
		for i, place := range places[:n] {
			kept[place] = [lanes]purego.Twin(products[i*lanes:])
		}
		return []any{n, kept}
	}
}
