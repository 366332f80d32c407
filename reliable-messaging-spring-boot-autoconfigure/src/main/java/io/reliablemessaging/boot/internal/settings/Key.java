package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import java.beans.PropertyDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;

/**
 * A property of a settings class.
 *
 * @param name as users write it, such as store.max-bytes
 * @param path as a bean wrapper reaches it, such as store.maxBytes
 */
record Key(String name, String path, Class<?> type) {

  /** The keys under rm, rm.defaults included. */
  static final List<Key> OF_NODE = of(ReliableMessagingSettings.class, "");

  /** The keys under the name of a queue or topic. */
  static final List<Key> OF_QUEUE = of(QueueSettings.class, "");

  private static List<Key> of(Class<?> bean, String prefix) {
    List<Key> keys = new ArrayList<>();
    for (PropertyDescriptor property : BeanUtils.getPropertyDescriptors(bean)) {
      String path = prefix + property.getName();
      Class<?> type = property.getPropertyType();
      if (property.getWriteMethod() != null) {
        keys.add(new Key(DataObjectPropertyName.toDashedForm(path), path, type));
      } else if (type != Class.class && type != Map.class) {
        keys.addAll(of(type, path + "."));
      }
    }
    return List.copyOf(keys);
  }

  boolean isList() {
    return type == List.class;
  }
}
