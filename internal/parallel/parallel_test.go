package parallel_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/internal/parallel"
)

func TestLoopsCoverTheRangeOnce(t *testing.T) {
	const grain = 7
	for name, loop := range map[string]func(context.Context, int, int, int, func(int, int)) error{"For": parallel.For, "Spread": parallel.Spread} {
		for _, workers := range []int{0, 1, 5} {
			for _, n := range []int{0, 1, grain, 2 * grain, 1000} {
				visits := make([]int, n)
				err := loop(t.Context(), workers, n, grain, func(start, end int) {
					if start%grain != 0 || end != min(start+grain, n) {
						t.Errorf("%s: a piece of %d runs from %d to %d", name, n, start, end)
					}
					for i := start; i < end; i++ {
						visits[i]++
					}
				})
				if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
					t.Errorf("%s, %d workers: got %v, %v", name, workers, visits, err)
				}
			}
		}
	}
}

func TestForStopsWhenCancelled(t *testing.T) {
	const workers = 3
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pieces atomic.Int32
	err := parallel.For(ctx, workers, 1000, 1, func(int, int) {
		cancel()
		pieces.Add(1)
	})
	if !errors.Is(err, context.Canceled) || pieces.Load() > workers {
		t.Errorf("got %v after %d pieces", err, pieces.Load())
	}
}

// branch runs a binary tree of 1023 tasks, numbered from 1.
func branch(workers int, visit func(task int)) {
	parallel.Run(workers, 1, func(q *parallel.Queue[int]) func(int) {
		return func(task int) {
			if visit(task); task < 512 {
				q.Push(2 * task)
				q.Push(2*task + 1)
			}
		}
	})
}

func TestRunWorksOffEveryTask(t *testing.T) {
	for _, workers := range []int{1, 2, 9} {
		visits := make([]int, 1023)
		branch(workers, func(task int) { visits[task-1]++ })
		if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("%d workers: visits are %v", workers, visits)
		}
	}
}

func TestRunRaisesAPanicInItsCaller(t *testing.T) {
	got := oracle.Recovered(func() {
		branch(4, func(task int) {
			if task == 300 {
				panic(task)
			}
		})
	})
	if got != 300 {
		t.Errorf("recovered %v", got)
	}
}

func TestRunDoesNotReturnAfterATaskEndsItsGoroutine(t *testing.T) {
	returned := make(chan bool)
	go func() {
		defer close(returned)
		returned <- oracle.Recovered(func() { branch(4, func(int) { runtime.Goexit() }) }) == nil
	}()
	if <-returned {
		t.Error("Run returned as if all were done")
	}
}

func TestWithdrawnTasksRunOnce(t *testing.T) {
	const tasks = 1 << 10
	for _, workers := range []int{1, 4} {
		runs := make([]int, tasks)
		parallel.Run(workers, 1, func(q *parallel.Queue[int]) (run func(int)) {
			return func(task int) {
				if runs[task]++; 2*task < tasks {
					q.Push(2*task + 1)
					run(2 * task)
					if parallel.Withdraw(q, 2*task+1) {
						run(2*task + 1)
					}
				}
			}
		})
		if !slices.Equal(runs[1:], slices.Repeat([]int{1}, tasks-1)) {
			t.Errorf("%d workers: the tasks ran %v times", workers, runs[1:])
		}
	}
}
