package moa.streams.generators;

import com.github.javacliparser.FloatOption;
import com.github.javacliparser.IntOption;
import moa.itemsets.PythonStream;

public class QuestGenerator extends PythonStream {
    private static final long serialVersionUID = 1L;

    public IntOption numTransactionsOption = new IntOption("numTransactions", 'n',
            "The number of transactions (-1 = no end).", -1);

    public FloatOption meanLengthOption = new FloatOption("meanLength", 't',
            "The mean number of items in a transaction.", 10);

    public IntOption numItemsOption = new IntOption("numItems", 'i',
            "The number of different items.", 1000);

    public IntOption numPatternsOption = new IntOption("numPatterns", 'p',
            "The number of itemsets that the transactions are made of.", 10000);

    public FloatOption patternLengthOption = new FloatOption("patternLength", 'l',
            "The mean number of items in a pattern.", 4);

    public FloatOption correlationOption = new FloatOption("correlation", 'c',
            "The mean share of a pattern that it takes from the pattern before it.", 0.25);

    public FloatOption confidenceOption = new FloatOption("confidence", 'f',
            "The mean chance that a pattern enters a transaction whole.", 0.75);

    public IntOption randomSeedOption = new IntOption("randomSeed", 'r',
            "Decides the patterns too: another seed is another concept.", 0);

    public QuestGenerator() {
        super("generators.QuestGenerator");
    }

    @Override
    public String getPurposeString() {
        return "Generates market baskets in the manner of IBM's Quest generator.";
    }

    @Override
    public long estimatedRemainingInstances() {
        int total = numTransactionsOption.getValue();
        return total < 0 ? -1 : total - position();
    }
}
