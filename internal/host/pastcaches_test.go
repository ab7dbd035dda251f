package host

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestACopyPastTheCachesMovesItsBytesAndNoOthers(t *testing.T) {
	const room = 10000
	random := rand.New(rand.NewPCG(1, 2))
	src := make([]byte, room)
	for i := range src {
		src[i] = byte(1 + random.IntN(255))
	}
	for range 2000 {
		size := random.IntN(room - 200)
		to := random.IntN(200)
		from := random.IntN(200)
		got := make([]byte, room)
		want := make([]byte, room)
		CopyPastCaches(got[to:to+size], src[from:from+size])
		copy(want[to:], src[from:from+size])
		if !bytes.Equal(got, want) {
			t.Fatalf("%d bytes from %d to %d", size, from, to)
		}
	}
}
