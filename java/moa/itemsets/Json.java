package moa.itemsets;

import com.github.javacliparser.Option;
import com.github.javacliparser.Options;
import java.util.StringJoiner;

/** Writes the JSON of requests. Booleans and numbers are their own JSON. */
public final class Json {
    private Json() {}

    public static String quote(String text) {
        StringBuilder out = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c == '"' || c == '\\') {
                out.append(String.format("\\u%04x", (int) c));
            } else {
                out.append(c);
            }
        }
        return out.append('"').toString();
    }

    /** An array of elements that are JSON already. */
    public static String array(Iterable<?> elements) {
        StringJoiner out = new StringJoiner(",", "[", "]");
        for (Object element : elements) {
            out.add(element.toString());
        }
        return out.toString();
    }

    /** Each option that has a value, by name, as it would stand in a task string. */
    public static String of(Options options) {
        StringJoiner out = new StringJoiner(",", "{", "}");
        for (Option option : options.getOptionArray()) {
            String value = option.getValueAsCLIString();
            if (value != null) {
                out.add(quote(option.getName()) + ":" + quote(value));
            }
        }
        return out.toString();
    }
}
