package classify

// ballots are one query's neighbours, nearest first. Their count defines the vote.
type ballots struct {
	classes   []int32
	distances []float64 // read only for a vote by distance
	votes     []float64 // by class; count sets those of the classes present
}

// count returns the winning class, and the weight of all the votes.
func (b *ballots) count(byDistance bool) (winner int32, total float64) {
	for _, class := range b.classes {
		b.votes[class] = 0
	}
	for i, class := range b.classes {
		// Weights relative to the nearest cannot overflow, and are right if that is at 0.
		weight := 1.0
		if byDistance && b.distances[i] > 0 {
			weight = b.distances[0] / b.distances[i]
		}
		b.votes[class] += weight
		total += weight
	}
	winner = b.classes[0]
	for _, class := range b.classes {
		if b.votes[class] > b.votes[winner] {
			winner = class
		}
	}
	return winner, total
}
