---@meta

---@class opencl.core
local core = {}

---Typed elements in host memory. `#a` counts them, and `a[i]` reads or sets one, from 1 and with
---bounds checked. A vector or struct element is a view of the array: `a[i].x = 5`. It prints as `[1 2 3]`,
---with only the ends of more than 1000 numbers.
---@class opencl.Array: opencl.Object
---@field type opencl.Type
---@field nbytes integer
---@field [integer] any
---@operator len: integer
local Array = {}

---Makes an array: zeroed from a count, or filled from a list or a string of bytes. Vectors and
---structs may be listed nested or flat. Another array is converted, unless a value would change;
---given alone, it is copied.
---@param type opencl.TypeLike
---@param content integer|table|string|opencl.Array
---@return opencl.Array
---@overload fun(array: opencl.Array): opencl.Array
function core.array(type, content) end

---As `array` with a list, whose numbers may also be text: "nan", "18446744073709551615". So it
---reads the `values` of a decoded record.
---@param type opencl.TypeLike
---@param list table
---@return opencl.Array
function core.parse_array(type, list) end

---The size in bytes that such an array would have, without making it. Raises if that is beyond the limit.
---@param type opencl.TypeLike
---@param count integer
---@return integer
function core.measure_array(type, count) end

---A copy as a list: of numbers, of lists for vectors, or of tables by field name for structs.
---@return any[]
function Array:totable() end

---A copy of the memory, padding included.
---@return string
function Array:bytes() end

---A new array with the same elements, in memory of its own.
---@return opencl.Array
function Array:copy() end

---Sets every element to one value.
---@param value number|boolean|table|opencl.Value
---@return opencl.Array self
function Array:fill(value) end

---The elements from `first` to `last`, sharing this array's memory.
---@param first integer
---@param last? integer The end by default.
---@return opencl.Array
function Array:slice(first, last) end

---The same memory, read as another type.
---@param type opencl.TypeLike
---@return opencl.Array
function Array:as(type) end

---@class opencl.GenerateOptions
---@field seed? integer For the random generators; 0 by default.
---@field stream? integer Tells apart the arrays of one seed. cldrive uses the argument's position.
---@field limit? integer Numbers stay below it: arange starts again, and rand draws whole numbers.
---@field value? number For constant.
---@field low? number For range: its ends, which both belong to it.
---@field high? number

---Fills the array, lane by lane and field by field, with numbers that wrap to their type. rand
---gives floats in [0, 1) and integers in [0, #array), the same on every machine. normal is
---distributed around 0, edge gives a type's edge cases, and full any finite number of the type.
---@param generator "arange"|"zeros"|"ones"|"rand"|"constant"|"normal"|"edge"|"full"|"range"
---@param options? opencl.GenerateOptions
---@return opencl.Array self
function Array:generate(generator, options) end

---All the elements as `[1 2 3]`: vectors flat, floats in the fewest digits that read back exactly.
---@param write? fun(piece: string) Takes the text piece by piece, in place of the result.
---@return string text
function Array:format(write) end

---XXH3-128 of the memory with its padding zeroed, as 32 hexadecimal digits.
---@return string
function Array:digest() end

---XXH3-128 of a string, or an array's digest.
---@param content string|opencl.Array
---@return string
function core.digest(content) end

---How many elements differ in any bit outside their padding.
---@param other opencl.Array Of the same type and length.
---@return integer
function Array:changed(other) end

---Floats agree when they are within any one of these.
---@class opencl.Tolerance
---@field ulp? integer Steps between neighbouring values of their type.
---@field relative? number A fraction of the larger magnitude.
---@field absolute? number

---@class opencl.Difference
---@field count integer Elements that disagree.
---@field index integer The first of them, from 1.
---@field offset integer The byte in that element of the first number that disagrees.
---@field a number That number in this array.
---@field b number That number in the other array.
---@field a_text string `a` as an array prints it.
---@field b_text string
---@field absolute number The largest error among the numbers that disagree.
---@field relative number
---@field ulp number

---Compares by value. NaN equals NaN, integers must be equal, and padding does not count.
---@param other opencl.Array Of the same type and length.
---@param tolerance? opencl.Tolerance
---@return opencl.Difference? difference Nil where they agree.
function Array:compare(other, tolerance) end

---The fewest digits that read back exactly, whatever the locale.
---@param number number
---@return string
function core.format_number(number) end

---Reads "12", "0xff", "1e-3", "1.0f", "10u", "nan" or "-inf", whatever the locale.
---@param text string
---@return number?
function core.parse_number(text) end

---Reads a .npy file of any version, byte order and memory order, or any other file as raw bytes.
---@param path string
---@param type? opencl.TypeLike A dtype is converted to it, unless a value would change. Without it
---the dtype is kept, and raw bytes are uchar.
---@return opencl.Array array In C's order.
---@return integer[]? shape That of a .npy file, the slowest axis first.
function core.load_array(path, type) end

---What a file's first bytes look like: "npy", "PNG", "numbers" for text that is mostly numbers, "text",
---the name of a format that cannot be read, such as "JPEG", or else "raw".
---@param path string
---@return string
function core.file_format(path) end

---Returns its arguments. If they end with an array and the shape that `load_array` or `load_png` gave for it,
---the shape is left out.
---@param ... any
---@return any ...
function core.without_shape(...) end

---Writes a .npy file. Vectors are flat, structs get a structured dtype, and a union is its largest member.
---A path that ends in .bin, .raw or .dat gets raw bytes, and one that names another format is refused.
---@param path string
---@param shape? integer[] As numpy should see it, counting lanes; one axis by default.
function Array:save(path, shape) end

---Reads a PNG as red, green, blue and alpha, row by row. Floats run from 0 to 1; an integer type gets
---the samples themselves.
---@param path string
---@param type? opencl.TypeLike A vector of four; float4 by default.
---@return opencl.Array pixels
---@return integer width
---@return integer height
function core.load_png(path, type) end

---Writes vectors of four as a PNG of 8 bits, clamping floats to 0 to 1 and integers to 0 to 255.
---@param path string
---@param width integer
function Array:save_png(path, width) end
