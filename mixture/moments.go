package mixture

// moments are the sums of some points about a centre, as cpu.Moments lays them out.
// They are never taken about the origin, where far data would lose their digits.
type moments []float64

func momentsLen(dim int) int { return 1 + dim + dim*dim }

func (m moments) mass() float64 { return m[0] }

// split returns the first moments, and the second, of which the lower triangle is set.
func (m moments) split(dim int) (first, second []float64) { return m[1 : 1+dim], m[1+dim:] }

// A summary holds the sufficient statistics of some points.
type summary struct {
	mass float64
	// scatter is the lower triangle of the second moments about the mean.
	mean, scatter []float64
}

// summary takes over the memory of m, which is about centre.
func (m moments) summary(centre []float64) summary {
	dim := len(centre)
	first, second := m.split(dim)
	for i := dim - 1; i >= 0; i-- {
		shift := 0.0
		if m.mass() > 0 {
			shift = first[i] / m.mass()
		}
		for j := range i + 1 {
			second[i*dim+j] -= shift * first[j]
		}
		first[i] = centre[i] + shift
	}
	return summary{m.mass(), first, second}
}

// add adds a share of some points to m, which is about centre.
func (m moments) add(s *summary, share float64, centre []float64) {
	dim := len(centre)
	first, second := m.split(dim)
	m[0] += share * s.mass
	for i := range dim {
		lever := s.mass * (s.mean[i] - centre[i])
		first[i] += share * lever
		for j := range i + 1 {
			second[i*dim+j] += share * (s.scatter[i*dim+j] + lever*(s.mean[j]-centre[j]))
		}
	}
}

func merge(a, b *summary) summary {
	if a.mass < b.mass {
		a, b = b, a
	}
	m := make(moments, momentsLen(len(a.mean)))
	m.add(a, 1, a.mean)
	m.add(b, 1, a.mean)
	return m.summary(a.mean)
}

// meanLog returns the mean, over the points, of the log of c's weighted density.
func (s *summary) meanLog(c *component) float64 {
	dim, spread := len(s.mean), 0.0
	for i := range dim {
		spread += c.precision[i*dim+i] * s.scatter[i*dim+i]
		for j := range i {
			spread += 2 * c.precision[i*dim+j] * s.scatter[i*dim+j]
		}
	}
	return c.logAt(s.mean) - spread/s.mass
}

// meanLogRounding estimates the error of meanLog, whose terms cancel if c is thin
// and slanted. Their magnitudes sum to at most dim times those on the diagonal.
func (s *summary) meanLogRounding(c *component) float64 {
	const ulps = 1e-15
	dim, terms := len(s.mean), 0.0
	for i := range dim {
		terms += c.precision[i*dim+i] * s.scatter[i*dim+i]
	}
	return terms / s.mass * float64(dim) * ulps
}
