package bindings

// This file turns Lua values, and whole sweeps, into a result's tables.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/gpulab/gpulab/internal/luavm"
	"github.com/gpulab/gpulab/internal/report"
	"github.com/gpulab/gpulab/internal/timing"
	"github.com/gpulab/gpulab/internal/units"
)

// grid is a table that is being built, with what its benchmarks have to say.
type grid struct {
	*report.Table
	benchmarks []tabledBenchmark
	// showsRates says that a benchmark's rate stands beside its time.
	showsRates bool
	// methods explains each one that was used.
	methods []string
	// warned has, by the label of a kind of warning, the names of the benchmarks that have it.
	warned map[string][]string
	// counted has those names too, by what their rates count, where that needs saying.
	counted map[string][]string
}

type tabledBenchmark struct {
	name   string
	result *timing.Result
	fact   report.Fact
}

func newGrid(title string) *grid {
	return &grid{Table: report.NewTable(title), warned: map[string][]string{}, counted: map[string][]string{}}
}

var headingWithUnit = regexp.MustCompile(`^(.*?) *\[([^\]]*)\]$`)

// columnOf reads "name" or "name [unit]".
func columnOf(heading string) report.Column {
	if match := headingWithUnit.FindStringSubmatch(heading); match != nil {
		return report.Column{Name: match[1], Unit: match[2]}
	}
	return report.Column{Name: heading}
}

// cellOf converts a value for a column. If it is a benchmark, it is noted under the name.
func (g *grid) cellOf(v lua.LValue, column int, name string) report.Cell {
	return g.cellNotedAs(v, column, name, name)
}

// cellNotedAs is cellOf for a benchmark that the notes under the table call otherwise than its fact does.
func (g *grid) cellNotedAs(v lua.LValue, column int, factName, name string) report.Cell {
	unit := g.Columns[column].Unit
	result, measured := goValue(v).(*timing.Result)
	if !measured {
		plain, ok := fromLua(v)
		if !ok && v != lua.LNil {
			plain = describe(v)
		}
		return report.Cell{Fact: report.Fact{Value: plain, Unit: unit}}
	}

	fact := report.Benchmark(result, unit)
	g.Columns[column].Unit = fact.Unit
	g.benchmarks = append(g.benchmarks, tabledBenchmark{name: factName, result: result, fact: fact})
	if method := result.Explain(); !slices.Contains(g.methods, method) {
		g.methods = append(g.methods, method)
	}
	if result.Counted != "" && (unit == units.OfRate || g.showsRates) {
		g.counted[result.Counted] = append(g.counted[result.Counted], name)
	}
	for _, warning := range result.Warnings {
		label := warning.Kind.Label()
		g.warned[label] = append(g.warned[label], name)
	}
	return report.Cell{Fact: fact}
}

// addNotes puts the methods and the warnings under the finished table.
func (g *grid) addNotes() {
	if len(g.methods) > 0 {
		g.Notes = append(g.Notes, "method: "+strings.Join(g.methods, "; "))
	}
	for _, words := range sortedKeys(g.counted) {
		g.Notes = append(g.Notes, fmt.Sprintf("the rate %s: %s", words, g.listOfNames(g.counted[words])))
	}
	for _, label := range sortedKeys(g.warned) {
		g.Notes = append(g.Notes, fmt.Sprintf("warning, %s: %s", label, g.listOfNames(g.warned[label])))
	}
}

// mostNamesInANote keeps a note on a large sweep to a few lines. Each fact in JSON has its own warnings.
const mostNamesInANote = 6

func (g *grid) listOfNames(names []string) string {
	if len(names) == len(g.benchmarks) {
		return "all"
	}
	if len(names) <= mostNamesInANote {
		return strings.Join(names, "; ")
	}
	return fmt.Sprintf("%s; and %d more", strings.Join(names[:mostNamesInANote], "; "), len(names)-mostNamesInANote)
}

// table has a column for each axis, and then those that the results need.
func (s *sweep) table(title string) *grid {
	g := newGrid(title)
	g.showsRates = true
	for _, a := range s.axes {
		g.Columns = append(g.Columns, report.Column{Name: a.name, Unit: a.unit})
	}
	allAxes := s.axesWhere(func(int) bool { return true })
	columnOfHeading := map[string]int{}

	for _, c := range s.cells {
		label := s.label(c, allAxes)
		row := make([]report.Cell, len(g.Columns))
		for i, v := range c.values {
			row[i] = g.cellOf(v, i, label)
		}
		for _, e := range slices.Concat(entriesOf(c.result, label), s.againstFirst(c)) {
			if _, known := columnOfHeading[e.heading]; !known {
				columnOfHeading[e.heading] = len(g.Columns)
				g.Columns = append(g.Columns, columnOf(e.heading))
				row = append(row, report.Cell{})
			}
			column := columnOfHeading[e.heading]
			row[column] = g.cellOf(e.value, column, e.name)
		}
		g.Rows = append(g.Rows, row)
	}
	g.squareOff()
	g.addNotes()
	return g
}

// entry is one value of a sweep's row. Its name is the fact's, if it is a benchmark.
type entry struct {
	heading string
	value   lua.LValue
	name    string
}

// loneValueHeading heads the column of cells that returned a plain value, which has no name.
const loneValueHeading = "value"

// entriesOf spreads what a cell returned over columns.
func entriesOf(returned lua.LValue, label string) []entry {
	if r, measured := goValue(returned).(*timing.Result); measured {
		return []entry{
			{heading: "time [s]", value: returned, name: label},
			{heading: "rate [B/s]", value: toLua(nilIfZero(r.Rate()))},
			{heading: "of limit [%]", value: toLua(nilIfZero(100 * r.Share()))},
			{heading: "host held [s]", value: lua.LNumber(r.Host)},
		}
	}
	table, isTable := returned.(*lua.LTable)
	if !isTable {
		return []entry{{heading: loneValueHeading, value: returned}}
	}
	var entries []entry
	for key, v := range luavm.Pairs(table) {
		heading := key.String()
		entries = append(entries, entry{heading: heading, value: v, name: label + ", " + columnOf(heading).Name})
	}
	return entries
}

// againstFirst gives a case that took turns with the first its paired ratio, with that ratio's interval.
func (s *sweep) againstFirst(c cell) []entry {
	first, _ := goValue(s.cells[0].result).(*timing.Result)
	own, _ := goValue(c.result).(*timing.Result)
	if first == nil || own == nil || own == first || own.Method != first.Method {
		return nil
	}
	ratio := timing.Compare(first, own, timing.DefaultMargin)
	if ratio.Turns == 0 {
		return nil
	}
	text := timing.Ratio(ratio.Speedup) + "×"
	if ratio.Turns > 1 {
		text += " " + timing.Percent(timing.Spread(ratio.Speedup, ratio.Low, ratio.High))
	}
	return []entry{{heading: "time vs first", value: lua.LString(text)}}
}

// squareOff pads the rows that were made before a column was, and drops the columns that stayed empty.
func (g *grid) squareOff() {
	for i, row := range g.Rows {
		g.Rows[i] = append(row, make([]report.Cell, len(g.Columns)-len(row))...)
	}
	// The first column stays, so that even a sweep with no rows has a table.
	for column := len(g.Columns) - 1; column > 0; column-- {
		if slices.ContainsFunc(g.Rows, func(row []report.Cell) bool { return row[column].Value != nil }) {
			continue
		}
		g.Columns = slices.Delete(g.Columns, column, column+1)
		for i, row := range g.Rows {
			g.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
}
