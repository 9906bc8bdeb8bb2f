package results

import (
	"slices"
	"testing"
)

func TestKeys(t *testing.T) {
	long := KeyOf(1, 2, 3, 4, 5, 6, 7, 8, -9)
	if long.String() != "1_2_3_4_5_6_7_8_-9" || long == KeyOf(1, 2, 3, 4, 5, 6, 7, 8, 9) || KeyOf(0) == KeyOf(0, 0) || KeyOf(uint8(1)) != KeyOf(1) {
		t.Errorf("keys differ or agree wrongly: %v", long)
	}
	if mixed := KeyOf([]any{int8(3), true}, 4); mixed != KeyOf(3, 1, 4) {
		t.Errorf("a mixed list gives %v", mixed)
	}
	keys := []string{"-1", "2", "2_9", "2_10", "10", "lost", "won"}
	if !slices.IsSortedFunc(keys, CompareKeys) {
		t.Errorf("%v is out of order", keys)
	}
}
