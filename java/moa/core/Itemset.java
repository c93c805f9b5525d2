package moa.core;

import java.io.Serializable;
import java.io.UncheckedIOException;
import java.io.UnsupportedEncodingException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import moa.itemsets.MiningException;

/** The items of an itemset, integers before texts. Itemsets are equal if their items are. */
public abstract class Itemset implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The items, between spaces: an integer as it is, a text URL-encoded after a quote mark. */
    final String packed;
    private final String shown;

    Itemset(String packed, String shown) {
        this.packed = packed;
        this.shown = shown;
    }

    /** The items, where all are integers. */
    public List<Integer> getItems() {
        List<Integer> items = new ArrayList<>();
        try {
            for (String item : packed.split(" ")) {
                items.add(Integer.valueOf(item));
            }
        } catch (NumberFormatException error) {
            throw new MiningException(shown + " has items that are no Integer: use getItemNames");
        }
        return items;
    }

    /** The items of any kind, as texts. */
    public List<String> getItemNames() {
        List<String> names = new ArrayList<>();
        try {
            for (String item : packed.split(" ")) {
                boolean isText = item.startsWith("'");
                names.add(isText ? URLDecoder.decode(item.substring(1), "UTF-8") : item);
            }
        } catch (UnsupportedEncodingException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return names;
    }

    public int size() {
        return packed.split(" ").length;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Itemset && ((Itemset) other).packed.equals(packed);
    }

    @Override
    public int hashCode() {
        return packed.hashCode();
    }

    @Override
    public String toString() {
        return shown;
    }
}
