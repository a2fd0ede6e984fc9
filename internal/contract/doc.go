// Package contract holds the tests of what every batch call promises: goroutines may share
// its trees, cancelling it leaves nothing running, a callback's panic reaches its caller,
// and no nil or zero argument makes it panic. It also fuzzes the problems against brute force.
package contract
