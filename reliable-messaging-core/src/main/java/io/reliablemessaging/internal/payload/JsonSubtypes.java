package io.reliablemessaging.internal.payload;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.io.OutputStream;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.jsontype.NamedType;
import tools.jackson.databind.jsontype.TypeIdResolver;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.bean.BeanSerializerBase;

/**
 * Keeps subtypes apart where Jackson alone would not: under a sealed type that has no annotations,
 * and where erasure hides a declared type, as in a list or a generic record. The application's own
 * annotations and modules come first.
 */
public final class JsonSubtypes extends NopAnnotationIntrospector {

  private static final long serialVersionUID = 1L;
  private static final String TYPE_FIELD = "@type";

  private final ObjectMapper original;
  private final Map<Class<?>, Boolean> bare = new ConcurrentHashMap<>();
  private final Map<Class<?>, List<Class<?>>> bareParents = new ConcurrentHashMap<>();
  private final Map<Class<?>, Map<String, List<Class<?>>>> leaves = new ConcurrentHashMap<>();

  /** The application's mapper, with these rules added. */
  public final ObjectMapper mapper;

  public JsonSubtypes(ObjectMapper original) {
    this.original = original;
    var module =
        new SimpleModule(JsonSubtypes.class.getName()) {
          @Override
          public void setupModule(SetupContext context) {
            context.appendAnnotationIntrospector(JsonSubtypes.this);
            context.addHandler(new TypeFieldProblems());
          }
        };
    this.mapper = original.rebuild().addModule(module).build();
  }

  /** The JSON itself names the payload's type only if its simple name would not tell. */
  public void write(Object payload, OutputStream out) {
    Class<?> type = payload.getClass();
    for (Class<?> parent : bareParents(type)) {
      if (leaves(parent).getOrDefault(type.getSimpleName(), List.of()).size() > 1) {
        mapper.writerFor(parent).writeValue(out, payload);
        return;
      }
    }
    mapper.writeValue(out, payload);
  }

  /** The one permitted subtype that has this simple name, or else the declared type. */
  JavaType choose(JavaType declared, @Nullable String name) {
    Class<?> raw = declared.getRawClass();
    if (name == null
        || !raw.isSealed()
        || raw.isEnum()
        || (declared.isAbstract() && !isBare(raw))) {
      return declared;
    }
    List<Class<?>> named = leaves(raw).getOrDefault(name, List.of());
    return named.size() == 1
        ? mapper.getTypeFactory().constructSpecializedType(declared, named.get(0))
        : declared;
  }

  private Map<String, List<Class<?>>> leaves(Class<?> sealed) {
    return leaves.computeIfAbsent(
        sealed,
        type -> concrete(type).distinct().collect(Collectors.groupingBy(Class::getSimpleName)));
  }

  private static Stream<Class<?>> concrete(Class<?> type) {
    Stream<Class<?>> below =
        type.isSealed() && !type.isEnum()
            ? Stream.of(type.getPermittedSubclasses()).flatMap(JsonSubtypes::concrete)
            : Stream.empty();
    return Modifier.isAbstract(type.getModifiers()) && !type.isEnum()
        ? below
        : Stream.concat(Stream.of(type), below);
  }

  /**
   * A bare type is sealed and abstract, and no annotation or module tells the application's mapper
   * how to read it. Only such types get the type field.
   */
  private boolean isBare(Class<?> type) {
    return type.isSealed()
        && Modifier.isAbstract(type.getModifiers())
        && !type.getName().startsWith("java.")
        && bare.computeIfAbsent(type, this::hasNoCreator);
  }

  private boolean hasNoCreator(Class<?> type) {
    try {
      original.readValue("{}", type);
      return false;
    } catch (RuntimeException e) {
      return e instanceof InvalidDefinitionException undefined
          && undefined.getType() != null
          && undefined.getType().hasRawClass(type);
    }
  }

  private List<Class<?>> bareParents(Class<?> type) {
    return bareParents.computeIfAbsent(type, child -> parents(child).filter(this::isBare).toList());
  }

  private static Stream<Class<?>> parents(Class<?> type) {
    return Stream.<Class<?>>concat(
            Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
        .flatMap(parent -> Stream.concat(Stream.of(parent), parents(parent)));
  }

  @Override
  public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(
      MapperConfig<?> config, Annotated annotated) {
    return annotated instanceof AnnotatedClass && isBare(annotated.getRawType())
        ? JsonTypeInfo.Value.construct(
            JsonTypeInfo.Id.NAME, JsonTypeInfo.As.PROPERTY, TYPE_FIELD, null, false, null)
        : null;
  }

  @Override
  public @Nullable List<NamedType> findSubtypes(MapperConfig<?> config, Annotated annotated) {
    return annotated instanceof AnnotatedClass && isBare(annotated.getRawType())
        ? concrete(annotated.getRawType()).map(NamedType::new).toList()
        : null;
  }

  @Override
  public @Nullable Object findSerializer(MapperConfig<?> config, Annotated annotated) {
    return annotated instanceof AnnotatedMember
            && annotated.getRawType() == Object.class
            && isPlain(annotated)
        ? new ByOwnClass()
        : null;
  }

  @Override
  public @Nullable Object findContentSerializer(MapperConfig<?> config, Annotated annotated) {
    JavaType content = annotated.getType() == null ? null : annotated.getType().getContentType();
    return content != null && content.isJavaLangObject() && isPlain(annotated)
        ? new ByOwnClass()
        : null;
  }

  /** These annotations configure the serializer that Jackson would have chosen. */
  private static boolean isPlain(Annotated annotated) {
    return !annotated.hasAnnotation(JsonFormat.class)
        && !annotated.hasAnnotation(JsonUnwrapped.class)
        && !annotated.hasAnnotation(JsonIgnoreProperties.class);
  }

  /** Writes a value that is declared as Object with the type id that its own class calls for. */
  private final class ByOwnClass extends ValueSerializer<Object> {

    @Override
    public void serialize(Object value, JsonGenerator out, SerializationContext context) {
      Class<?> type = value.getClass();
      ValueSerializer<Object> typed = context.findTypedValueSerializer(type, true);
      List<Class<?>> parents = bareParents(type);
      if (typed instanceof BeanSerializerBase && !parents.isEmpty()) {
        typed.serializeWithType(
            value, out, context, context.findTypeSerializer(context.constructType(parents.get(0))));
      } else {
        typed.serialize(value, out, context);
      }
    }

    @Override
    public void serializeWithType(
        Object value, JsonGenerator out, SerializationContext context, TypeSerializer ids) {
      context.findValueSerializer(value.getClass()).serializeWithType(value, out, context, ids);
    }

    @Override
    public boolean isEmpty(SerializationContext context, @Nullable Object value) {
      return value == null || context.findValueSerializer(value.getClass()).isEmpty(context, value);
    }
  }

  private final class TypeFieldProblems extends DeserializationProblemHandler {

    /** An enum constant in a list or a map is a plain string, which has no room for the field. */
    @Override
    public @Nullable JavaType handleMissingTypeId(
        DeserializationContext context, JavaType base, TypeIdResolver ids, String problem) {
      JsonParser in = context.getParser();
      if (!isBare(base.getRawClass()) || !in.hasToken(JsonToken.VALUE_STRING)) {
        return null;
      }
      List<Class<?>> owners =
          concrete(base.getRawClass())
              .distinct()
              .filter(
                  type ->
                      type.isEnum()
                          && Stream.of(type.getEnumConstants())
                              .anyMatch(
                                  constant ->
                                      original
                                          .valueToTree(constant)
                                          .asString("")
                                          .equals(in.getString())))
              .toList();
      return owners.size() == 1 ? context.constructType(owners.get(0)) : null;
    }

    /** A reader that declares the subtype itself has no use for the field, however strict it is. */
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser in,
        ValueDeserializer<?> deserializer,
        Object bean,
        String name) {
      if (!TYPE_FIELD.equals(name)) {
        return false;
      }
      in.skipChildren();
      return true;
    }
  }
}
