package contract

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func uniform(n int) *tree.Tree { return oracle.Generate("uniform", n, 3, 1).Tree(0) }

// The calls are the first on their tree, so that the race detector sees whatever is built lazily.
func TestGoroutinesShareTreesAndModels(t *testing.T) {
	for name, c := range calls(t.Context(), uniform(1200), 0.1, traverse.Run{Workers: 2}) {
		t.Run(name, func(t *testing.T) {
			var results [3]any
			var group sync.WaitGroup
			for i := range results {
				group.Go(func() {
					var err error
					if results[i], err = c.do(); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
			if name == "density.New" || name == "NewRegression" {
				return // models hold functions, which cannot be compared
			}
			if !reflect.DeepEqual(results[0], results[1]) || !reflect.DeepEqual(results[0], results[2]) {
				t.Error("the answers differ")
			}
		})
	}
}

// synctest.Test fails if a goroutine is left blocked.
func TestStoppingLeavesNoGoroutine(t *testing.T) {
	points := uniform(10000)
	synctest.Test(t, func(t *testing.T) {
		var stop func()
		run := traverse.Run{Workers: 3, Progress: func(int, int) { stop() }}
		for name, c := range calls(t.Context(), points, 0.05, run) {
			stop = func() { panic("from the callback") }
			if got := oracle.Recovered(func() { _, _ = c.do() }); got != "from the callback" {
				t.Errorf("%s: recovered %v, want the callback's panic", name, got)
			}

			ctx, cancel := context.WithCancel(t.Context())
			c[slices.IndexFunc(c, isContext)], stop = ctx, cancel
			if _, err := c.do(); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: cancelling gave %v", name, err)
			}
			cancel()
		}
	})
}

func build(n, dim int) *tree.Tree {
	return oracle.Must(tree.New(oracle.Generate("uniform", n, dim, 1).Data, dim, &tree.Options{Workers: 8}))
}

func TestSmallCallsStartNoGoroutine(t *testing.T) {
	runtime.GC() // which starts its own, the first time
	started := func(f func()) uint64 {
		created := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(created)
		before := created[0].Value.Uint64()
		f()
		metrics.Read(created)
		return created[0].Value.Uint64() - before
	}
	if n := started(func() { build(10_000, 3) }); n == 0 {
		t.Fatal("a large build started no goroutine, so the count shows nothing")
	}
	if n := started(func() { build(100, 64); build(4000, 3) }); n > 0 {
		t.Errorf("small builds started %d", n)
	}
	for name, c := range calls(t.Context(), build(100, 3), 0.4, traverse.Run{Workers: 8}) {
		if n := started(func() { oracle.Must(c.do()) }); n > 0 {
			t.Errorf("%s started %d", name, n)
		}
	}
}

func isContext(argument any) bool {
	_, ok := argument.(context.Context)
	return ok
}

func TestNoZeroArgumentPanics(t *testing.T) {
	for name, good := range calls(t.Context(), uniform(100), 0.2, traverse.Run{}) {
		for i := 1; i < len(good); i++ {
			zeros, needed := zerosLike(good[i])
			for _, zero := range zeros {
				c := slices.Clone(good)
				c[i] = zero
				var err error
				if got := oracle.Recovered(func() { _, err = c.do() }); got != nil {
					t.Errorf("%s with argument %d as %#v panics: %v", name, i, zero, got)
				} else if (needed || err != nil) && !errors.Is(err, tree.ErrArgument) {
					t.Errorf("%s with argument %d as %#v gave %v", name, i, zero, err)
				}
			}
		}
	}
}

// zerosLike returns the ways to leave an argument unset, and whether a call must refuse them.
func zerosLike(argument any) (zeros []any, needed bool) {
	switch argument.(type) {
	case nil, context.Context:
		return []any{nil}, argument != nil
	case *tree.Tree:
		return []any{nil, new(tree.Tree)}, true
	case tree.Join:
		return []any{nil, tree.All(nil), tree.Others(new(tree.Tree)), tree.Cross(nil, uniform(9)), tree.Cross(uniform(9), new(tree.Tree))}, true
	case []npoint.Set:
		return []any{nil, []npoint.Set{{}}, []npoint.Set{{Tree: new(tree.Tree)}}}, true
	}
	if kind := reflect.TypeOf(argument); kind.Kind() == reflect.Pointer {
		return []any{nil, reflect.New(kind.Elem()).Interface()}, !isSettings(kind.Elem())
	}
	return []any{nil}, false
}

func isSettings(kind reflect.Type) bool {
	return kind.Name() == "Run" || strings.HasSuffix(kind.Name(), "Options")
}
