// Package npoint counts pairs and larger tuples of points by their separations, and
// turns the counts into correlation functions.
//
//   - [Pairs] counts by distance, and [PairsRpPi] and [PairsSMu] also along a line of sight.
//   - [LandySzalay], [Natural] and [PeriodicXi] turn such counts into xi. With the regions
//     of [Partition], a [Correlation] also has jackknife errors.
//   - [Tuples] counts the triangles, or sets of up to six points, that fit a [Matcher].
//     [SampleTuples] estimates the same by Monte Carlo, and [SzapudiSzalay] turns either into zeta.
//
// Bins hold their lower edge and not their upper. Within one set of points, each
// unordered pair or tuple of distinct rows counts once; coincident points are
// distinct rows. Every result carries its normaliser, which is what the count would
// be if every pair or tuple matched.
package npoint
