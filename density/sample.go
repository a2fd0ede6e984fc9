package density

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/dualtree/dualtree/internal/check"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/tree"
)

// Sample draws n row-major points from the density. In a periodic box, draws from
// the whole kernel are wrapped into it.
func (e *Estimator) Sample(n int, seed uint64) ([]float64, error) {
	if err := zero.IfNil(e).fitted.Current(); err != nil {
		return nil, err
	}
	if n < 0 {
		return nil, fmt.Errorf("%w: a sample of %d", tree.ErrArgument, n)
	}
	dim := e.points.Dim()
	if err := check.Size(8*float64(n)*float64(dim), 0); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	centre := make([]float64, e.points.Axes())
	move := e.moveFlat
	if onSphere(e.points) {
		move = e.moveOnSphere
	}
	samples := make([]float64, n*dim)
	for p := range slices.Chunk(samples, dim) {
		move(p, stored(centre, e.points, e.positionAt(random.Float64())), random)
		if !e.points.Space().Wraps() {
			continue
		}
		if _, err := e.points.Embed(p[:0], p); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// moveFlat sets p to a draw from the kernel about centre.
func (e *Estimator) moveFlat(p, centre []float64, random *rand.Rand) {
	length := 0.0
	for length == 0 {
		for axis := range p {
			p[axis] = random.NormFloat64()
		}
		length = floats.Norm(p, 2)
	}
	floats.Scale(e.h*kernels[e.kernel].draw(float64(len(p)), random)/length, p)
	if e.whitening != nil {
		e.whitening.stretch(p)
	}
	floats.Add(p, centre)
}

func (e *Estimator) moveOnSphere(p, centre []float64, random *rand.Rand) {
	up := r3.Unit(r3.Vec{X: centre[0], Y: centre[1], Z: centre[2]})
	heading := r3.Unit(r3.Cross(up, r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}))
	limit := diameter(e.points) / e.h
	sin, cos := math.Sincos(2 * math.Asin(e.kernel.drawWithin(limit, random)/limit))
	p[0], p[1] = latitudeLongitude(r3.Add(r3.Scale(cos, up), r3.Scale(sin, heading)))
}

// drawWithin draws u in two dimensions up to limit, by whichever proposal is seldom rejected.
func (k Kernel) drawWithin(limit float64, random *rand.Rand) float64 {
	for limit >= 1 {
		if u := kernels[k].draw(2, random); u <= limit {
			return u
		}
	}
	for {
		u := limit * math.Sqrt(random.Float64())
		height := []float64{u * u}
		if k.Scaled(1).Eval(height); random.Float64() < height[0] {
			return u
		}
	}
}
