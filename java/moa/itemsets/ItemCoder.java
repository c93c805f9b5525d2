package moa.itemsets;

import com.yahoo.labs.samoa.instances.Attribute;
import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.Instances;
import com.yahoo.labs.samoa.instances.SparseInstance;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Turns an instance into items, by its own header: that of a drifting stream shows only its first
 * part. "Not zero" would not do, since ARFF stores the first label of an attribute as zero.
 * Python says which items an attribute gives, so that its ARFF reader follows the same rule.
 */
final class ItemCoder implements Serializable {
    private static final long serialVersionUID = 1L;

    private static final String ADVICE =
            "To mine fractions, turn them into ranges first, as Weka's Discretize filter does.";
    private static final Pattern INTEGER = Pattern.compile("0|-?[1-9][0-9]*");
    /** MOA takes it for a new label where a sparse row has it. */
    private static final String MISSING = "?";

    /** The names, as JSON, of the attributes that had a fraction in the first segment. */
    final LinkedHashSet<String> leftOut = new LinkedHashSet<>();

    /** Whether an attribute is numeric, so that a later fraction may take its items back. */
    boolean hasNumbers;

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
                readHeader(dataset);
            }
            encodeRecord(instance, chunk, isFirstSegment);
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

    private void encodeRecord(Instance instance, Chunk chunk, boolean isFirstSegment) {
        chunk.beginRow(columns.length);
        int nStored = instance.numValues();
        for (int index = 0, stored = 0; index < columns.length; index++) {
            Column column = columns[index];
            boolean isStored = stored < nStored && instance.index(stored) == index;
            double value = isStored ? instance.valueSparse(stored++) : 0;
            if (Double.isNaN(value) || !isStored && column.isOneLabel) {
                continue;
            }
            if (column.values != null) {
                String item = column.item((int) value);
                if (item != null) {
                    chunk.add(item);
                }
            } else if (value != 0 && isItem(column)) {
                if (value == Math.rint(value) && !Double.isInfinite(value)) {
                    chunk.add(column.item(0));
                } else {
                    leaveOut(column, value, chunk, isFirstSegment);
                }
            }
        }
        checkOrder(instance, columns.length);
    }

    private boolean isItem(Column column) {
        return column.values != null || column.item(0) != null && !leftOut.contains(column.name);
    }

    private static void checkOrder(Instance instance, int width) {
        for (int i = 0, previous = -1; i < instance.numValues(); previous = instance.index(i++)) {
            if (instance.index(i) <= previous || instance.index(i) >= width) {
                throw new MiningException("the indices of a sparse instance must rise and be below "
                        + width + "; one has " + instance.index(i) + " out of place");
            }
        }
    }

    private void leaveOut(Column column, double value, Chunk chunk, boolean isFirstSegment) {
        if (!isFirstSegment) {
            throw new MiningException("attribute " + column.name + " has the fraction " + value
                    + " in instance " + (chunk.first + chunk.nRows + 1) + ", but had only whole"
                    + " numbers in the first segment and was taken for an item. " + ADVICE);
        }
        leftOut.add(column.name);
        chunk.drop(column.item(0));
        if (Arrays.stream(columns).noneMatch(this::isItem)) {
            throw new MiningException(
                    "every attribute has fractions, so none is an item. " + ADVICE);
        }
    }

    /** ArffFileStream gives each instance a new header, but of the same attributes. */
    private void readHeader(Instances dataset) {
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
        String[] items = null;
        for (int index = 0; index < found.length; index++) {
            Attribute attribute = dataset.attribute(index);
            found[index] = known.get(attribute);
            if (found[index] == null) {
                items = items == null ? askForItems(dataset) : items;
                found[index] = new Column(attribute, items[index]);
                known.put(attribute, found[index]);
            }
            hasNumbers |= found[index].values == null;
        }
        columns = found;
        header = dataset;
    }

    /** For each attribute, its items as JSON between tabs. */
    private static String[] askForItems(Instances dataset) {
        List<String> attributes = new ArrayList<>();
        for (int index = 0; index < dataset.numAttributes(); index++) {
            Attribute attribute = dataset.attribute(index);
            String labels = !attribute.isNominal() ? "null" : Json.array(attribute
                    .getAttributeValues().stream().map(Json::quote).collect(Collectors.toList()));
            attributes.add("[" + Json.quote(attribute.name()) + "," + labels + "]");
        }
        return Remote.text(Remote.callOnce("attributes", Json.array(attributes))).split("\n", -1);
    }

    /** The items of one attribute, as JSON. */
    private static final class Column {
        final String name;
        /** Null for a numeric attribute. MOA appends labels that the header did not declare. */
        final List<String> values;
        final boolean isOneLabel;
        private final String plainName;
        private final List<String> items = new ArrayList<>();

        Column(Attribute attribute, String declaredItems) {
            plainName = attribute.name();
            name = INTEGER.matcher(plainName).matches() ? plainName : Json.quote(plainName);
            values = attribute.isNominal() ? attribute.getAttributeValues() : null;
            isOneLabel = values != null && values.size() - (values.contains(MISSING) ? 1 : 0) == 1;
            for (String item : declaredItems.split("\t")) {
                if (!item.isEmpty()) {
                    items.add(item.equals("null") ? null : item);
                }
            }
        }

        /** Of a label, or with 0 of a numeric attribute. Null if there is none. */
        String item(int value) {
            while (items.size() <= value) {
                String label = values.get(items.size());
                items.add(label.equals(MISSING) ? null : Json.quote(plainName + "=" + label));
            }
            return items.get(value);
        }
    }
}
