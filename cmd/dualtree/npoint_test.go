package main

import (
	"strings"
	"testing"
)

func TestTupleCounts(t *testing.T) {
	enterFolder(t)
	for line, want := range map[string]string{
		"npoint --sides 15:16,5:6,10:11 line.csv":                       "count,low,high 1,1,1",
		"npoint --sides 0:15,0:15,0:15 --sides 0:inf,0:9,0:99 line.csv": "count,low,high 0,0,0 1,1,1",
		"npoint --sides 0:11 --weights weights.txt line.csv":            "count,low,high,weight 2,2,2,10",
		"npoint --sides 0:11 --weights weights.txt --eps 0.1 line.csv":  "weight,low,high 10,10,10",
		"npoint --sides 0:1,5:11,5:11 line.csv bare.txt":                "count,low,high 2,2,2",
		"npoint --sides 0:1,0:1,0:1 --eps 0.1 none.csv":                 "count,low,high 0,0,0",
	} {
		if status, out, note := command(t.Context(), line); status != 0 || strings.Join(strings.Fields(out), " ") != want {
			t.Errorf("%s: status %d\n%s%s", line, status, out, note)
		}
	}
	for line, want := range map[string]string{
		"npoint --sides 0:1,0:1 line.csv":                 "2 sides",
		"npoint --sides 1 line.csv":                       "LO:HI",
		"npoint --sides 2:1 line.csv":                     "lo < hi",
		"npoint --sides 0:1 --sides 0:1,0:1,0:1 line.csv": "different numbers",
		"npoint --sides 0:1 --eps 1 line.csv":             "--eps",
		"npoint --sides 0:1 --confidence 95 line.csv":     "--confidence",
	} {
		if status, out, note := command(t.Context(), line); status != exitUsage || out != "" || !strings.Contains(note, want) {
			t.Errorf("%s: status %d\n%s%s", line, status, out, note)
		}
	}
	if status, _, note := command(t.Context(), "npoint --sides 0:2 --eps 0.1 --weights w negative.csv"); status != exitFailure || !strings.Contains(note, "line 3") {
		t.Errorf("a negative weight: status %d\n%s", status, note)
	}
}
