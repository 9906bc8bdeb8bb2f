package primitive

import "time"

// fixedSelects are those that a [GoSelect] chooses from, the quickest first. The receives of
// each have its first slots, and the sends the rest.
var fixedSelects = []struct {
	receives, sends int
	run             func(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool)
}{
	{2, 0, select2And0},
	{1, 1, select1And1},
	{4, 0, select4And0},
	{3, 2, select3And2},
	{8, 4, select8And4},
}

func select2And0(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[2]selectSlot)(slots)
	if !mayWait {
		select {
		case v, ok = <-c[0].c:
		case v, ok = <-c[1].c:
			slot = 1
		default:
			slot = -1
		}
		return slot, v, ok
	}
	select {
	case v, ok = <-c[0].c:
	case v, ok = <-c[1].c:
		slot = 1
	case <-timeout:
		slot = -1
	}
	return slot, v, ok
}

func select1And1(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[2]selectSlot)(slots)
	if !mayWait {
		select {
		case v, ok = <-c[0].c:
		case c[1].c <- *c[1].value:
			slot = 1
		default:
			slot = -1
		}
		return slot, v, ok
	}
	select {
	case v, ok = <-c[0].c:
	case c[1].c <- *c[1].value:
		slot = 1
	case <-timeout:
		slot = -1
	}
	return slot, v, ok
}

func select4And0(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[4]selectSlot)(slots)
	if !mayWait {
		select {
		case v, ok = <-c[0].c:
		case v, ok = <-c[1].c:
			slot = 1
		case v, ok = <-c[2].c:
			slot = 2
		case v, ok = <-c[3].c:
			slot = 3
		default:
			slot = -1
		}
		return slot, v, ok
	}
	select {
	case v, ok = <-c[0].c:
	case v, ok = <-c[1].c:
		slot = 1
	case v, ok = <-c[2].c:
		slot = 2
	case v, ok = <-c[3].c:
		slot = 3
	case <-timeout:
		slot = -1
	}
	return slot, v, ok
}

func select3And2(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[5]selectSlot)(slots)
	if !mayWait {
		select {
		case v, ok = <-c[0].c:
		case v, ok = <-c[1].c:
			slot = 1
		case v, ok = <-c[2].c:
			slot = 2
		case c[3].c <- *c[3].value:
			slot = 3
		case c[4].c <- *c[4].value:
			slot = 4
		default:
			slot = -1
		}
		return slot, v, ok
	}
	select {
	case v, ok = <-c[0].c:
	case v, ok = <-c[1].c:
		slot = 1
	case v, ok = <-c[2].c:
		slot = 2
	case c[3].c <- *c[3].value:
		slot = 3
	case c[4].c <- *c[4].value:
		slot = 4
	case <-timeout:
		slot = -1
	}
	return slot, v, ok
}

func select8And4(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[12]selectSlot)(slots)
	if !mayWait {
		select {
		case v, ok = <-c[0].c:
		case v, ok = <-c[1].c:
			slot = 1
		case v, ok = <-c[2].c:
			slot = 2
		case v, ok = <-c[3].c:
			slot = 3
		case v, ok = <-c[4].c:
			slot = 4
		case v, ok = <-c[5].c:
			slot = 5
		case v, ok = <-c[6].c:
			slot = 6
		case v, ok = <-c[7].c:
			slot = 7
		case c[8].c <- *c[8].value:
			slot = 8
		case c[9].c <- *c[9].value:
			slot = 9
		case c[10].c <- *c[10].value:
			slot = 10
		case c[11].c <- *c[11].value:
			slot = 11
		default:
			slot = -1
		}
		return slot, v, ok
	}
	select {
	case v, ok = <-c[0].c:
	case v, ok = <-c[1].c:
		slot = 1
	case v, ok = <-c[2].c:
		slot = 2
	case v, ok = <-c[3].c:
		slot = 3
	case v, ok = <-c[4].c:
		slot = 4
	case v, ok = <-c[5].c:
		slot = 5
	case v, ok = <-c[6].c:
		slot = 6
	case v, ok = <-c[7].c:
		slot = 7
	case c[8].c <- *c[8].value:
		slot = 8
	case c[9].c <- *c[9].value:
		slot = 9
	case c[10].c <- *c[10].value:
		slot = 10
	case c[11].c <- *c[11].value:
		slot = 11
	case <-timeout:
		slot = -1
	}
	return slot, v, ok
}
