package bindings

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/gpulab/gpulab/internal/report"
	"github.com/gpulab/gpulab/internal/timeline"
)

var tableBindings = []binding{
	{
		name:   "report.table",
		params: "title? string, columns table, rows? table[]",
		summary: "Adds a table to the result. Pass a sweep or benchEach's results, or a list of columns and a " +
			`list of rows. A column is "name" or "name [unit]"; the units B, s and B/s are scaled. A bench ` +
			"result in a cell gives its rate under B/s and else its time, and also becomes a fact, so that " +
			"gpulab compare sees it.",
		example: `report.table("Memory", {"what", "size [B]"}, {{"free", (device:memory())}})`,
		fn:      reportTable,
	},
	{
		name:    "report.timeline",
		params:  "title? string, t Trace",
		summary: "Adds a trace's timeline to the result.",
		example: `report.timeline("One kernel", trace(function() kernels.hold(1*ms) end))`,
		fn:      reportTimeline,
	},
}

func reportTable(c *call) int {
	title := c.optionalText("title")
	var g *grid
	if _, isSweep := goValue(c.peek()).(*sweep); isSweep {
		g = object[*sweep](c.arg("columns")).table(title)
	} else {
		headings := each(c.arg("columns"), value.text)
		rows := c.arg("rows").items()
		g = c.gridOf(title, headings, rows)
	}
	c.end()
	c.Add(g.Table)
	c.keepFacts(g)
	return 0
}

// gridOf makes a table of the script's own rows.
func (c *call) gridOf(title string, headings []string, rows []value) *grid {
	if len(headings) == 0 {
		c.failf("there are no columns; list their names")
	}
	g := newGrid(title)
	for _, heading := range headings {
		g.Columns = append(g.Columns, columnOf(heading))
	}

	// If the first cell does not tell the rows apart, the notes name a row by all its cells before the first benchmark.
	needsMoreCells := someStartAlike(rows)
	for i, row := range rows {
		values := row.list()
		if len(values) > len(headings) {
			c.failf("row %d has %d values and there are %d columns; name a column for each",
				i+1, len(values), len(headings))
		}
		cells := make([]report.Cell, len(headings))
		label := fmt.Sprintf("row %d", i+1)
		labelInNotes := label
		isLeading := true
		for j, v := range values {
			column := ", " + g.Columns[j].Name
			cells[j] = g.cellNotedAs(v, j, label+column, labelInNotes+column)
			isLeading = isLeading && cells[j].Measured == nil
			switch {
			case isLeading && j == 0:
				// A first cell that is not itself a benchmark names the facts of those in its row.
				label = cells[0].String()
				labelInNotes = label
			case isLeading && needsMoreCells:
				labelInNotes += ", " + cells[j].String()
			}
		}
		g.Rows = append(g.Rows, cells)
	}
	g.addNotes()
	return g
}

func someStartAlike(rows []value) bool {
	firstCells := map[lua.LValue]bool{}
	for _, row := range rows {
		firstCells[row.table().RawGetInt(1)] = true
	}
	return len(firstCells) < len(rows)
}

// keepFacts saves the samples of a table's benchmarks, each once, so that gpulab compare sees them.
func (a *api) keepFacts(g *grid) {
	for _, b := range g.benchmarks {
		if a.keptAsFacts[b.result] {
			continue
		}
		a.keptAsFacts[b.result] = true
		name := b.name
		if g.Title != "" {
			name = g.Title + ": " + name
		}
		a.Result.Facts[a.unusedFactName(name)] = b.fact
	}
}

func reportTimeline(c *call) int {
	title := c.optionalText("title")
	// The title goes on a copy, so that the script's own trace prints as before.
	titled := *object[*timeline.Timeline](c.arg("t"))
	c.end()
	titled.Title = title
	c.Add(report.Figure(&titled))
	return 0
}
