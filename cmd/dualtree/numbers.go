package main

import (
	"strconv"
	"strings"
)

func parseNumbers(words ...string) (numbers []float64, err error) {
	numbers = make([]float64, len(words))
	for i, word := range words {
		if numbers[i], err = strconv.ParseFloat(strings.TrimSpace(word), 64); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}
