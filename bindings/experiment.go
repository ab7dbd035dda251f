package bindings

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/gpulab/gpulab/internal/library"
	"github.com/gpulab/gpulab/internal/luavm"
	"github.com/gpulab/gpulab/internal/measure"
	"github.com/gpulab/gpulab/internal/report"
	"github.com/gpulab/gpulab/internal/session"
	"github.com/gpulab/gpulab/internal/suggest"
	"github.com/gpulab/gpulab/internal/units"
)

// listing is a check within one input of the console, or within a script.
type listing struct {
	report.Expectation
	input int
}

var experimentBindings = []binding{{
	name: "experiment", params: "about table", returns: "table",
	summary: "Declares a script's question, the keywords that gpulab ask finds it by, and its params with their defaults. It returns the parameters with the command line's key=value in place; a number can be given as 64MiB or 5ms. least names the smallest value that a parameter may be given; if that and the default are whole numbers, so must the value be.",
	example: "local p = experiment{question = \"How much is free?\", keywords = \"memory\", params = {size = 4*MiB}, least = {size = 1}}\nprint(p.size)",
	fn:      experiment,
}, {
	name: "fact", params: "name string, value number|string|boolean|Result, unit? string", returns: "any",
	summary: `Adds a named value to the result, and returns it. A bench result is kept with its samples, as its time, or as its rate with the unit "B/s".`,
	example: `fact("free memory", (device:memory()), "B")`,
	fn: func(c *call) int {
		name, v, unit := c.arg("name").text(), c.arg("value"), ""
		if c.has(lua.LTString) {
			unit = c.arg("unit").text()
		}
		c.end()
		plain, ok := fromLua(v.LValue)
		f := report.Fact{Value: plain, Unit: unit}
		if r, measured := goValue(v.LValue).(*measure.Result); measured && (unit == "" || unit == units.OfTime || unit == units.OfRate) {
			f = report.Benchmark(r, unit)
		} else if n, _ := plain.(float64); !ok || math.IsNaN(n) || math.IsInf(n, 0) {
			v.wrong(`a finite number, text, true or false, or a bench result with no unit, "s" or "B/s"`)
		}
		c.Add(report.NamedFact{Name: c.unique(name), Fact: f})
		return c.returns(v.LValue)
	},
}, {
	name: "claim", params: "text string, verdict boolean|string, evidence? string, ... any",
	summary: `Says whether a belief holds (true), fails (false), "depends" or is "untested". With more arguments, evidence is a format for them, as in answer.`,
	example: `claim("The card has a gigabyte free.", device:memory() > GB, "It has %s.", units.bytes((device:memory())))`,
	fn: func(c *call) int {
		claim, verdict := report.Claim{Claim: c.arg("text").text(), Verdict: "fails"}, c.arg("verdict")
		if verdict.Type() != lua.LTBool {
			claim.Verdict = verdict.oneOf(report.Verdicts...)
		} else if verdict.bool() {
			claim.Verdict = "holds"
		}
		if c.next <= c.L.GetTop() {
			claim.Evidence = c.sentence("evidence")
		}
		c.Add(claim)
		return 0
	},
}, {
	name: "expect", params: "condition any, text string", returns: "boolean",
	summary: "Records a check. If it fails the script goes on, and the run ends with status 1. A check that is repeated, as in a sweep, is listed once.",
	example: pair + "memcpy(d, h)\nexpect(d:equals(h), \"the data arrived\")",
	fn: func(c *call) int {
		ok := lua.LVAsBool(c.arg("condition").LValue)
		text := c.arg("text").text()
		c.end()
		if e := (listing{report.Expectation{What: text, OK: ok}, c.Lab.Input}); !c.listed[e] {
			c.listed[e] = true
			c.Add(e.Expectation)
		}
		return c.returns(ok)
	},
}, {
	name: "answer", params: "text string, ... any",
	summary: "Gives the result's answer. With more arguments, text is a format for them, as in string.format. Line breaks and the indentation after them become one space, so it can be a long string.",
	example: `answer("The card has %s free.", units.bytes((device:memory())))`,
	fn: func(c *call) int {
		c.Answer(c.sentence("text"))
		return 0
	},
}, {
	name: "runExperiment", params: "name string, params? table",
	summary: "Runs a built-in experiment or a file inside scope, with globals of its own. The console's :run does this.",
	example: `runExperiment("memset-blocking")`,
	fn:      runExperiment,
}}

// sentence takes a text and the values to format into it.
func (c *call) sentence(name string) string {
	text, values := c.arg(name).text(), c.rest()
	if len(values) > 0 {
		format := c.L.GetField(c.pristine.RawGetString("string"), "format")
		text = append(c.invoke(format, append([]lua.LValue{lua.LString(text)}, values...)...), lua.LNil)[0].String()
	}
	return strings.Join(strings.Fields(text), " ")
}

// unique keeps a later fact from replacing an earlier one.
func (a *api) unique(name string) string {
	for try, n := name, 2; ; try, n = fmt.Sprintf("%s (%d)", name, n), n+1 {
		if _, taken := a.Result.Facts[try]; !taken {
			return try
		}
	}
}

func experiment(c *call) int {
	o := c.arg("about").options("question", "keywords", "params", "least")
	c.end()
	if v, given := o.get("keywords"); given && v.Type() != lua.LTString {
		each(v, value.text)
	}
	params, given := copyTable(c.L, option(o, "params", c.L.NewTable(), value.table)), c.given
	least := option(o, "least", options{c: c}, func(v value) options { return v.options(luavm.StringKeys(params)...) })
	c.given, c.Declared = nil, true
	for _, name := range sortedKeys(given) {
		v, err := parameter(params.RawGetString(name), given[name])
		if params.RawGetString(name) == lua.LNil {
			err = fmt.Errorf("there is no such parameter; %s", suggest.Remedy(name, luavm.StringKeys(params)))
		} else if bound, bounded := least.get(name); bounded && err == nil {
			err = atLeast(float64(lua.LVAsNumber(v)), bound.float(), float64(lua.LVAsNumber(params.RawGetString(name))))
		}
		if err != nil {
			c.VM.Interrupt(session.Usagef("%s=%s: %w", name, given[name], err))
			c.check(err)
		}
		params.RawSetString(name, v)
	}
	for name, v := range luavm.Pairs(params) {
		plain, ok := fromLua(v)
		if n, _ := plain.(float64); ok && !math.IsNaN(n) && !math.IsInf(n, 0) {
			c.Result.Params[name.String()] = plain
		}
	}
	params.Metatable = c.fields("__index", c.L.NewFunction(func(L *lua.LState) int {
		c.unknown("params", L.Get(2).String(), luavm.StringKeys(params))
		return 0
	}))
	c.Describe()
	c.Result.Question = option(o, "question", "", value.text)
	c.Printer.Heading(c.Result)
	return c.returns(params)
}

// parameter reads the command line's text as the type of the default.
func parameter(like lua.LValue, text string) (lua.LValue, error) {
	switch like.Type() {
	case lua.LTString:
		return lua.LString(text), nil
	case lua.LTBool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return nil, fmt.Errorf("write true or false")
		}
		return lua.LBool(b), nil
	case lua.LTNumber:
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return lua.LNumber(n), nil
		}
		// 64m is a size, so a time must end in s.
		if d, err := time.ParseDuration(text); err == nil && strings.HasSuffix(text, "s") {
			return lua.LNumber(d.Seconds()), nil
		}
		n, err := units.ParseSize(text)
		return lua.LNumber(n), err
	}
	return nil, fmt.Errorf("only numbers, text and truth values can be given; edit the script")
}

func atLeast(n, least, usual float64) error {
	switch whole := least == math.Floor(least) && usual == math.Floor(usual); {
	case whole && (n < least || n != math.Floor(n)):
		return fmt.Errorf("give a whole number, %.14g or more", least)
	case n < least:
		return fmt.Errorf("give %.14g or more", least)
	}
	return nil
}

func runExperiment(c *call) int {
	name, given := c.arg("name").text(), map[string]string{}
	if c.has(lua.LTTable) {
		for key, v := range luavm.Pairs(c.arg("params").table()) {
			given[key.String()] = v.String()
		}
	}
	c.end()
	script, err := library.Find(name)
	c.check(err)
	fn, err := c.VM.Compile(script.File, script.Source)
	c.check(err)
	fn.Env = copyTable(c.L, c.pristine)
	fn.Env.RawSetString("_G", fn.Env)
	defer func(outer map[string]string, paused bool) { c.given, c.Watch.Paused = outer, paused }(c.given, c.Watch.Paused)
	c.given, c.Watch.Paused = given, true
	_, err = c.scoped(fn)
	return c.done(c.Excuse(err))
}

// extendRequire lets scripts require those in GPULAB_PATH.
func (a *api) extendRequire() {
	lib := a.VM.L.GetGlobal("package").(*lua.LTable)
	path := lib.RawGetString("path").String()
	for _, folder := range library.Folders() {
		path += ";" + folder + "/?.lua"
	}
	lib.RawSetString("path", lua.LString(path))
}
