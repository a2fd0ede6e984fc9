package flat

// Part builds a tree over the points at some positions. It takes their coordinates as
// they are stored, so every squared distance keeps its bits. They keep their rows too,
// which can pass its length. Its LeastRow is right only if those rows ascend.
func (t *Tree) Part(positions []int32, leaf Leaf, workers int) Tree {
	var part Tree
	part.Resize(len(positions), t.Points.Count, t.Points.Metric)
	for i, position := range positions {
		part.Rows[i] = t.Rows[position]
	}
	for axis := range t.Points.Count {
		all, column := t.Column(axis), part.Column(axis)
		for i, position := range positions {
			column[i] = all[position]
		}
	}
	part.Build(leaf, workers)
	return part
}
