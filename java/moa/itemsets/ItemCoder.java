package moa.itemsets;

import com.yahoo.labs.samoa.instances.Attribute;
import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.Instances;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.regex.Pattern;

/**
 * Turns an instance into items, by its own header: that of a drifting stream shows only its first
 * part. "Not zero" would not do, since ARFF stores the first label of an attribute as zero.
 */
final class ItemCoder implements Serializable {
    private static final long serialVersionUID = 1L;

    private static final String ADVICE =
            "To mine fractions, turn them into ranges first, as Weka's Discretize filter does.";
    private static final Pattern INTEGER = Pattern.compile("0|-?[1-9][0-9]*");
    /** MOA takes it for a new label where a sparse row has it. */
    private static final String MISSING = "?";
    private static final List<String> TRUE = Arrays.asList("true", "t", "yes", "y", "1");
    private static final List<String> FALSE = Arrays.asList("false", "f", "no", "n", "0");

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
            } else if (value != 0 && !leftOut.contains(column.name)) {
                if (value == Math.rint(value)) {
                    chunk.add(column.name);
                } else {
                    leaveOut(column, value, chunk, isFirstSegment);
                }
            }
        }
        checkOrder(instance);
    }

    private void checkOrder(Instance instance) {
        for (int i = 0, previous = -1; i < instance.numValues(); previous = instance.index(i++)) {
            if (instance.index(i) <= previous || instance.index(i) >= columns.length) {
                throw new MiningException("the indices of a sparse instance must rise and be below "
                        + columns.length + "; one has " + instance.index(i) + " out of place");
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
        chunk.drop(column.name);
        if (leftOut.size() >= columns.length) {
            throw new MiningException(
                    "every attribute has fractions, so none is an item. " + ADVICE);
        }
    }

    /** ArffFileStream gives each instance a new header, but of the same attributes. */
    private void readHeader(Instances dataset) {
        if (dataset == null) {
            throw new MiningException(
                    "an instance needs a header to name its items: call setDataset");
        }
        if (TransactionHeader.RELATION.equals(dataset.getRelationName())) {
            throw new MiningException(
                    "a filter has dropped the items' names from the transactions");
        }
        if (known == null) {
            known = new WeakHashMap<>();
        }
        columns = new Column[dataset.numAttributes()];
        for (int index = 0; index < columns.length; index++) {
            columns[index] = known.computeIfAbsent(dataset.attribute(index), Column::new);
            hasNumbers |= columns[index].values == null;
        }
        header = dataset;
    }

    /** The items of one attribute, as JSON. */
    private static final class Column {
        final String name;
        /** Null for a numeric attribute. MOA appends labels that the header did not declare. */
        final List<String> values;
        final boolean isOneLabel;
        private final String plainName;
        private final List<String> items = new ArrayList<>();

        Column(Attribute attribute) {
            plainName = attribute.name();
            name = INTEGER.matcher(plainName).matches() ? plainName : Json.quote(plainName);
            values = attribute.isNominal() ? attribute.getAttributeValues() : null;
            int nLabels = values == null ? 0 : values.size() - (values.contains(MISSING) ? 1 : 0);
            isOneLabel = nLabels == 1;
            if (isOneLabel) {
                items.add(name);
            } else if (nLabels == 2 && areTrueAndFalse(values.get(0), values.get(1))) {
                items.addAll(Arrays.asList(name, null));
            } else if (nLabels == 2 && areTrueAndFalse(values.get(1), values.get(0))) {
                items.addAll(Arrays.asList(null, name));
            }
        }

        String item(int value) {
            while (items.size() <= value) {
                String label = values.get(items.size());
                items.add(label.equals(MISSING) ? null : Json.quote(plainName + "=" + label));
            }
            return items.get(value);
        }

        private static boolean areTrueAndFalse(String one, String other) {
            return TRUE.contains(one.toLowerCase(Locale.ROOT))
                    && FALSE.contains(other.toLowerCase(Locale.ROOT));
        }
    }
}
