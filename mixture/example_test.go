package mixture_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/mixture"
	"github.com/dualtree/dualtree/tree"
)

// Draw points from two Gaussians, and let the BIC tell how many there were.
func ExampleFit() {
	truth, err := mixture.NewModel([]float64{0.3, 0.7}, []float64{0, 0, 6, 2}, []float64{1, 0.5, 0.5, 1, 2, 0, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	sample, _, err := truth.Sample(10_000, 1)
	if err != nil {
		log.Fatal(err)
	}
	points, err := tree.New(sample, 2, &tree.Options{LeafSize: mixture.LeafSize})
	if err != nil {
		log.Fatal(err)
	}
	var best *mixture.Result
	for k := 1; k <= 4; k++ {
		fit, err := mixture.Fit(context.Background(), points, k, 1e-4, &mixture.Options{Starts: 3})
		if err != nil {
			log.Fatal(err)
		}
		if best == nil || fit.BIC() < best.BIC() {
			best = fit
		}
	}
	_, label, err := best.Model.At(nil, []float64{5, 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d components; (5, 1) is from one of weight %.1f about %.0f\n", best.Model.Len(), best.Model.Weights()[label], best.Model.Normals(nil)[label].Mean(nil))
	// Output: 2 components; (5, 1) is from one of weight 0.7 about [6 2]
}

// Run exact EM from a start of your own.
func ExampleRefine() {
	points, err := tree.New([]float64{-1, 0, 1, 18, 20, 22}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	start, err := mixture.NewModel([]float64{1, 1}, []float64{5, 15}, []float64{9, 9})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := mixture.Refine(context.Background(), points, start, 0, nil)
	if err != nil {
		log.Fatal(err)
	}
	labels, err := fit.Model.Predict(context.Background(), points, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("converged %t, variances %.2f, labels %v\n", fit.Converged, fit.Model.Covariances(), labels)
	// Output: converged true, variances [0.67 2.67], labels [0 0 0 1 1 1]
}
