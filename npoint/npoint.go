// Package npoint counts pairs and larger tuples of points by their separations, and
// turns the counts into correlation functions.
//
// Bins hold their lower edge and not their upper. Within one set of points, each
// unordered pair or tuple of distinct rows counts once; coincident points are
// distinct rows. Every result carries its normaliser, which is what the count would
// be if every pair or tuple matched.
package npoint
