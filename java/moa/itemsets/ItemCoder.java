package moa.itemsets;

import com.yahoo.labs.samoa.instances.Attribute;
import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.Instances;
import com.yahoo.labs.samoa.instances.SparseInstance;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.stream.Collectors;

/**
 * Turns an instance into items, by its own header: that of a drifting stream shows only its first
 * part. "Not zero" would not do, since ARFF stores the first label of an attribute as zero.
 * Python says which items an attribute gives, so that its ARFF reader follows the same rule.
 *
 * <p>That depends on the values in the first segment. Until it ends, a chunk holds a placeholder
 * for each value of each attribute.
 */
final class ItemCoder implements Serializable {
    private static final long serialVersionUID = 1L;

    /** MOA takes it for a new label where a sparse row has it. */
    private static final String MISSING = "?";

    /** The names, as JSON, of the attributes that give no items. */
    final LinkedHashSet<String> leftOut = new LinkedHashSet<>();

    /** Whether the first segment has attributes. The name is that in saved models. */
    boolean hasNumbers;

    /** Python's rule for each name. Null in a model of 0.1.0, which keeps its own rules. */
    private final HashMap<String, String> rules = new HashMap<>();
    /** The headers of the first segment, until it ends. */
    private final ArrayList<Column[]> unsettled = new ArrayList<>();
    private int nPlaceholders;

    private transient Instances header;
    private transient Column[] columns;
    private transient Map<Attribute, Column> known;

    /** Appends the instance to a chunk which, in the first segment, holds all earlier ones. */
    void encode(Instance instance, Chunk chunk, boolean isFirstSegment) {
        Instances dataset = instance.dataset();
        if (dataset instanceof TransactionHeader) {
            encodeTransaction(instance, ((TransactionHeader) dataset).labels, chunk);
        } else if (dataset == null && instance instanceof SparseInstance) {
            checkOrder(instance, Integer.MAX_VALUE);
            encodeTransaction(instance, null, chunk);
        } else {
            if (dataset != header || dataset == null) {
                readHeader(dataset, isFirstSegment && rules != null ? null : instance);
            }
            encodeRecord(instance, chunk);
        }
        chunk.endRow();
    }

    private static void encodeTransaction(Instance instance, String[] labels, Chunk chunk) {
        int length = instance.numValues();
        chunk.beginRow(length);
        for (int i = 0; i < length; i++) {
            if (!(instance.valueSparse(i) > 0)) {
                continue;
            }
            if (labels == null) {
                chunk.add(instance.index(i));
            } else {
                chunk.add(labels[instance.index(i)]);
            }
        }
    }

    private void encodeRecord(Instance instance, Chunk chunk) {
        checkOrder(instance, columns.length);
        chunk.beginRow(columns.length);
        int nStored = instance.numValues();
        for (int index = 0, stored = 0; index < columns.length; index++) {
            Column column = columns[index];
            boolean isStored = stored < nStored && instance.index(stored) == index;
            double value = isStored ? instance.valueSparse(stored++) : 0;
            if (Double.isNaN(value) || !isStored && column.isOneLabel) {
                continue;
            }
            String item = column.use == null ? placeholder(column, value) : column.item(value);
            if (item != null) {
                chunk.add(item);
            }
        }
    }

    private String placeholder(Column column, double value) {
        Seen seen = column.seen.computeIfAbsent(value + 0.0, v -> new Seen("#" + nPlaceholders++));
        seen.count++;
        return seen.placeholder;
    }

    /** The labels of a chunk, with items by the values so far in place of any placeholders. */
    List<String> labels(Chunk chunk) {
        return labels(chunk, rules == null ? null : new HashMap<>(rules));
    }

    /** Fixes the items for good. The chunk holds the whole first segment. */
    void settle(Chunk chunk) {
        if (rules != null && !unsettled.isEmpty()) {
            List<String> labels = labels(chunk, rules);
            chunk.labels.clear();
            chunk.labels.addAll(labels);
            unsettled.clear();
            known = null;
            header = null;
        }
    }

    private List<String> labels(Chunk chunk, Map<String, String> fixed) {
        if (rules == null || unsettled.isEmpty()) {
            return chunk.labels;
        }
        leftOut.clear();
        Map<String, String> items = new HashMap<>();
        for (Column[] sampled : unsettled) {
            Column[] ruled = withRules(sampled, fixed, false);
            for (int index = 0; index < ruled.length; index++) {
                for (Map.Entry<Double, Seen> entry : sampled[index].seen.entrySet()) {
                    String item = ruled[index].item(entry.getKey());
                    items.put(entry.getValue().placeholder, item == null ? "null" : item);
                }
            }
        }
        return chunk.labels.stream()
                .map(label -> items.getOrDefault(label, label)).collect(Collectors.toList());
    }

    private static void checkOrder(Instance instance, int width) {
        for (int i = 0, previous = -1; i < instance.numValues(); previous = instance.index(i++)) {
            if (instance.index(i) <= previous || instance.index(i) >= width) {
                throw new MiningException("the indices of a sparse instance must rise and be below "
                        + width + "; one has " + instance.index(i) + " out of place");
            }
        }
    }

    /**
     * ArffFileStream gives each instance a new header, but of the same attributes. After the
     * first segment, {@code late} is all that is known of the values.
     */
    private void readHeader(Instances dataset, Instance late) {
        if (dataset == null) {
            throw new MiningException(
                    "a dense instance needs a header to name its items: call setDataset");
        }
        if (TransactionHeader.RELATION.equals(dataset.getRelationName())) {
            throw Transaction.refusal();
        }
        if (known == null) {
            known = new WeakHashMap<>();
        }
        Column[] found = new Column[dataset.numAttributes()];
        boolean isNew = false;
        for (int index = 0; index < found.length; index++) {
            found[index] = known.get(dataset.attribute(index));
            isNew |= found[index] == null;
        }
        if (isNew) {
            Arrays.setAll(found, index -> new Column(dataset.attribute(index)));
            found = late == null ? sampledLike(found) : withLateRules(found, late);
            for (int index = 0; index < found.length; index++) {
                known.put(dataset.attribute(index), found[index]);
            }
        }
        columns = found;
        header = dataset;
    }

    /** A saved model, or a second pass, meets its header again and goes on counting in it. */
    private Column[] sampledLike(Column[] fresh) {
        hasNumbers = true;
        for (Column[] sampled : unsettled) {
            if (declarations(sampled).equals(declarations(fresh))) {
                for (int index = 0; index < fresh.length; index++) {
                    sampled[index].values = fresh[index].values;
                }
                return sampled;
            }
        }
        unsettled.add(fresh);
        return fresh;
    }

    private Column[] withLateRules(Column[] fresh, Instance late) {
        if (rules == null) { // 0.1.0 judged each attribute alone, and took every number for a count
            return Arrays.stream(fresh).map(column -> {
                Column ruled = withRules(new Column[] {column}, new HashMap<>(), true)[0];
                ruled.use = leftOut.contains(column.name) ? "none" : ruled.use;
                return ruled;
            }).toArray(Column[]::new);
        }
        double[] values = late.toDoubleArray();
        for (int index = 0; index < Math.min(fresh.length, values.length); index++) {
            if (!Double.isNaN(values[index])) {
                placeholder(fresh[index], values[index]);
            }
        }
        return withRules(fresh, rules, true);
    }

    /** Copies that give items. A name that is new to {@code fixed} gets its rule there. */
    private Column[] withRules(Column[] sampled, Map<String, String> fixed, boolean isLate) {
        List<String> samples = new ArrayList<>();
        List<String> old = new ArrayList<>();
        for (Column column : sampled) {
            samples.add(Json.array(column.seen.entrySet().stream()
                    .map(entry -> "[" + entry.getKey() + "," + entry.getValue().count + "]")
                    .collect(Collectors.toList())));
            old.add(fixed.containsKey(column.key()) ? Json.quote(fixed.get(column.key())) : "null");
        }
        String[] lines = Remote.text(Remote.callOnce("attributes", declarations(sampled),
                Json.array(samples), Json.array(old), isLate)).split("\n", -1);
        Column[] ruled = new Column[sampled.length];
        for (int index = 0; index < ruled.length; index++) {
            String[] fields = lines[index].split("\t", -1);
            fixed.put(sampled[index].key(), fields[0]);
            ruled[index] = new Column(sampled[index], fields);
            if (ruled[index].use.equals("none")) {
                leftOut.add(ruled[index].name);
            }
        }
        return ruled;
    }

    private static String declarations(Column[] columns) {
        return Json.array(Arrays.stream(columns).map(column -> "[" + column.name + ","
                + (column.values == null ? "null" : Json.array(
                        column.values.stream().map(Json::quote).collect(Collectors.toList())))
                + "]").collect(Collectors.toList()));
    }

    /** One value of an attribute in the first segment. */
    private static final class Seen implements Serializable {
        private static final long serialVersionUID = 1L;

        final String placeholder;
        int count;

        Seen(String placeholder) {
            this.placeholder = placeholder;
        }
    }

    /** An attribute: at first the values that it has had, and then its items, as JSON. */
    private static final class Column implements Serializable {
        private static final long serialVersionUID = 1L;

        final String name;
        final boolean isOneLabel;
        final TreeMap<Double, Seen> seen = new TreeMap<>();
        /** Null for a numeric attribute. MOA appends labels that the header did not declare. */
        @SuppressWarnings("serial")
        List<String> values;
        /** As Python's {@code ColumnRule} has it, and null until there is one. */
        String use;

        private final String plainName;
        private final ArrayList<String> items = new ArrayList<>();
        private double[] edges;

        Column(Attribute attribute) {
            this(attribute.name(), attribute.isNominal() ? attribute.getAttributeValues() : null);
        }

        Column(Column sampled, String[] rule) {
            this(sampled.plainName, sampled.values);
            use = rule[1];
            edges = Arrays.stream(rule[2].split(" ")).filter(word -> !word.isEmpty())
                    .mapToDouble(Double::parseDouble).toArray();
            for (int at = 3; at < rule.length; at++) {
                items.add(rule[at].equals("null") ? null : rule[at]);
            }
        }

        private Column(String plainName, List<String> values) {
            this.plainName = plainName;
            this.values = values;
            name = Json.quote(plainName);
            isOneLabel = values != null && values.size() - (values.contains(MISSING) ? 1 : 0) == 1;
        }

        /** Attributes of one name and kind share a rule. */
        String key() {
            return (values == null ? "numeric " : "nominal ") + plainName;
        }

        /** Null if the value gives none. */
        String item(double value) {
            if (use.equals("none")) {
                return null;
            }
            if (values != null) {
                while (items.size() <= value) {
                    items.add(Json.quote(plainName + "=" + values.get(items.size())));
                }
                return values.get((int) value).equals(MISSING) ? null : items.get((int) value);
            }
            if (use.equals("bins")) {
                int at = Arrays.binarySearch(edges, value + 0.0);
                return items.get(at < 0 ? ~at : at + 1);
            }
            if (use.equals("flag")) {
                return value == 0 ? null : items.get(0);
            }
            return Json.quote(plainName + "=" + (Double.isInfinite(value)
                    ? (value < 0 ? "-inf" : "inf")
                    : BigDecimal.valueOf(value).stripTrailingZeros().toPlainString()));
        }
    }
}
