package lua51_test

import (
	"context"
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

func Example() {
	s := lua51.New(lua51.Options{Print: func(line string) { fmt.Println(line) }})
	script, err := s.Load("swap.lua", `
		local a, b = 1, 2
		a, b = b, a
		print(a .. " and " .. b / 3)
		io.write("done")`)
	if err == nil {
		err = s.Run(context.Background(), script, 0)
	}
	fmt.Println(err)
	// Output:
	// 2 and 0.33333333333333
	// swap.lua:5: attempt to index global 'io' (a nil value): io is not available in lab, whose scripts cannot reach files, processes or the environment
}
